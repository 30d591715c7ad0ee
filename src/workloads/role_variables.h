// Variables and sizes that some of a job's ranks get, and others do not.
#pragma once

#include "workloads/pod_launch.h"

namespace preflight {

/// Between two pods of one job, on those that all ranks must agree on.
std::vector<Objection> differing_variables(const PodLaunch& one, const PodLaunch& other);
/// Between the servers in two pods of one job.
std::vector<Objection> differing_sizes(const PodLaunch& one, const PodLaunch& other);
/// Those of a worker's container, which the ranks that mpirun starts there by ssh will not inherit.
std::optional<Objection> variables_behind_sshd(const PodLaunch& launcher, const PodLaunch& worker);

} // namespace preflight
