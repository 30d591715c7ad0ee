// What a pod's spec grants a container: GPUs, adapters, a network, /dev/shm and locked memory.
#pragma once

#include "facts/container.h"
#include "workloads/workload.h"

namespace preflight {

ContainerSpec grants_of(const Workload& workload, const PodRole& role, const Yaml& container);
/// It has every device of the machine, whatever it asks for.
bool is_privileged(const Yaml& container);

/// By a limit or a claim.
bool asks_for_gpus(const Workload& workload, const PodRole& role, const Yaml& container);
bool asks_for_gpus(const Workload& workload, const PodRole& role);
/// Such as TPUs, Trainium or AMD's GPUs, on which NCCL does not run.
bool asks_for_other_accelerators(const PodRole& role);
/// That one of its pods asks for, as far as they are counted.
int gpus_of_role(const Workload& workload, const PodRole& role);
/// The values of the labels by which it selects one.
Strings machine_types_of(const PodRole& role);

} // namespace preflight
