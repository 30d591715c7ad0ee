// Which advice one process may act on by itself, when it cannot see what the job's other nodes will do.
#pragma once

#include "engine/advice.h"
#include "engine/survey.h"

namespace preflight {

/// The proved advice for these findings, and its automatic part. `unmerged` is the survey that they came from.
Advice advise(const Facts& facts, const Plan& plan, const Survey& unmerged, const std::vector<Finding>& findings,
              const Criteria& criteria);

/// A sentence for each alarm that has a cure which is not among the `applied` changes, with the reason.
Strings why_not_applied(const Facts& facts, const std::vector<Finding>& findings, const Advice& advice,
                        const Changes& applied, const Criteria& criteria);

} // namespace preflight
