#pragma once

#include "compare/fleet.h"

namespace preflight {

/// Notes the counters that have grown since the node's earlier snapshot, and adds a finding for each that grew too
/// fast.
void judge_growth(FleetNode& node, const Criteria& criteria);

} // namespace preflight
