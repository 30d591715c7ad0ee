// One pass of the checks over one set of facts.
#pragma once

#include "engine/criteria.h"

namespace preflight {

struct CheckResult {
    std::string id;
    Status status = Status::passed;
    std::string reason;
    bool selected = true;
    bool is_trial = false; ///< so its user is told if it was not made
};

struct Survey {
    std::vector<CheckResult> checks;
    std::vector<Finding> findings; ///< all of them, causes and consequences alike
};

Survey survey(const Facts& facts, const Plan& plan, const Criteria& criteria);
/// The cluster family alone.
Survey survey_cluster(const ClusterFacts& cluster, const Criteria& criteria);

/// The check's own answer, whatever was selected.
Outcome evaluate(const Check& check, const Input& in);

} // namespace preflight
