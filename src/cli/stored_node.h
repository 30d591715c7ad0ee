#pragma once

#include "cli/setup.h"

namespace preflight {

/// Those of the run, with the profile that is chosen for this node.
Criteria criteria_for(const Facts& facts, const Setup& setup);
/// The judgement holds none of the snapshot's secrets.
Judgement judge_snapshot(Facts facts, Criteria criteria, const Setup& setup, const Options& options);
Report report_on_snapshot(Facts facts, const Setup& setup, const Options& options);

} // namespace preflight
