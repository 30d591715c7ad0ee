#pragma once

#include "job/launch_line.h"
#include "workloads/workload.h"

namespace preflight {

/// Each is to be judged as one node of the job, and the first speaks for all. It has a pod's variables and grants, and
/// the objections to the whole workload. None if that has no GPU and no launcher.
/// `node` is the host's size, as far as it is known. Throws YamlError.
std::vector<LaunchLine> launches_of(const Workload& workload, const NodeSize& node);

} // namespace preflight
