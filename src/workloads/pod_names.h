// Whether the cluster's DNS will know the name at which a workload's pods meet.
#pragma once

#include "workloads/workload.h"

namespace preflight {

/// As a pod of `asker` looks it up. It is at most a warning, since the cluster may have what the input lacks.
/// `place` is where the name is used.
std::optional<Objection> objection_to_name(const Workload& workload, const PodRole& asker, const std::string& name,
                                           const std::string& place);
/// Its probe asks a server, which may answer only once all pods have met.
bool waits_to_be_ready(const Yaml& container);
/// Whether it leads to one of the workload's own pods.
bool names_own_pod(const Workload& workload, const std::string& name);

} // namespace preflight
