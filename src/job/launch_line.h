#pragma once

#include "job/launch.h"

namespace preflight {

/// COMMAND, seen through its wrappers, scripts and launchers. The program's own arguments are never kept.
struct LaunchLine {
    Job job;                        ///< its launchers, and all that it does to variables, recorded or not
    std::string program;            ///< the executable or script that leads to the ranks' NCCL
    bool program_is_python = false; ///< it is a launcher that starts the ranks with its own Python
    std::string folder;             ///< in which that starts; empty if COMMAND does not change it
    std::vector<LimitChange> limits;
    BatchRequest batch;
    bool asks_for_size = false; ///< so it reads differently once the node's GPUs and CPUs are known
};

/// Nothing is run.
LaunchLine read_launch_line(const Strings& command, const Environment& environment, const Surroundings& surroundings);

/// Its first and last steps, for whoever follows a command in a way of its own.
Launch start_launch(const Strings& command, const Environment& environment, const Surroundings& surroundings);
LaunchLine finish_launch(Launch launch);

} // namespace preflight
