// One pod's command, followed by the reader of any other COMMAND.
#pragma once

#include "job/launch.h"
#include "job/shape.h"
#include "workloads/pod_files.h"

namespace preflight {

struct PodLaunch {
    const PodRole* role = nullptr;
    const Yaml* container = nullptr;
    int index = 0; ///< in its role
    bool has_gpus = false;
    std::string line;                ///< the container's command
    std::shared_ptr<PodFiles> files; ///< the launch's surroundings
    Launch launch;

    ContainerSpec& grants() { return **launch.reading.container; }
    const ContainerSpec& grants() const { return **launch.reading.container; }
    /// Those whose values are known, as the innermost command gets them.
    Environment variables() const;
    Shape shape() const { return plan_shape({.launch = launch.stages}, variables()); }
};

/// The role's pods that stand for all: the first two, the last, and the first whose number starts again. `first_number`
/// counts the workload's pods before them. None if the role has no container.
std::vector<PodLaunch> follow_role(const Workload& workload, const PodRole& role, std::size_t first_number,
                                   const NodeSize& node);

} // namespace preflight
