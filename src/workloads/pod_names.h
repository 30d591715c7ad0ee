// Whether the cluster's DNS will know the name at which a workload's pods meet.
#pragma once

#include "workloads/workload.h"

namespace preflight {

/// As a pod of `asker` looks it up. It is at most a warning, since the cluster may have what the input lacks.
/// `place` is where the name is used.
std::optional<Objection> objection_to_name(const Workload& workload, const PodRole& asker, const std::string& name,
                                           const std::string& place);
/// Whether it leads to one of the workload's own pods.
bool names_own_pod(const Workload& workload, const std::string& name);

} // namespace preflight
