// What the user said about the job.
#pragma once

#include <functional>
#include <map>

#include "base/fact.h"
#include "base/text.h"
#include "facts/job_reading.h"

namespace preflight {

using Environment = std::map<std::string, std::string>;

/// Empty if it is unset.
inline std::string variable_text(const Environment& environment, const std::string& name) {
    const auto entry = environment.find(name);
    return entry != environment.end() ? entry->second : "";
}

enum class Launcher { none, torchrun, accelerate, deepspeed, srun, mpirun, framework };

/// In place of an option's value that only running a script would give.
inline constexpr const char* computed_value = "(computed)";

/// Where a launcher puts its processes, once its files and defaults are taken into account.
struct Placement {
    std::optional<int> nodes;
    std::optional<int> node_rank;
    std::optional<int> local_ranks;
    std::optional<int> ranks;
    bool rank_for_each_gpu = false;
    std::string source; ///< for people
};

/// One launcher on COMMAND's line, with those of its options that shape the job, under their long names.
struct LaunchStage {
    Launcher launcher = Launcher::none;
    std::map<std::string, std::string> options;
    std::optional<Placement> placement; ///< if the options alone do not give it
    std::string place;                  ///< the script's line; empty for COMMAND itself
};

struct Mesh {
    std::vector<int> dimensions;
    int count = 1;
};

/// A framework's sizes over the whole job, by the keys tp, cp, dp, pp and ep.
using ParallelSizes = std::map<std::string, int>;

/// Process groups of one shape that have ranks on this node.
struct ProcessGroups {
    int local_ranks = 0; ///< of each
    int ranks = 0;
    int count = 1;
};

struct Job {
    std::optional<int> nnodes;
    std::optional<int> nproc_per_node;
    std::optional<int> node_rank;
    std::optional<int> communicators;
    std::vector<Mesh> meshes;
    ParallelSizes parallel;
    std::vector<ProcessGroups> groups;
    std::string mapped_nccl;                 ///< the libnccl that the running program has loaded already
    std::vector<LaunchStage> launch;         ///< outermost first, as in `srun torchrun`
    Environment command_variables;           ///< from `env NAME=VALUE` in COMMAND
    Strings command_unsets;                  ///< from `env -u NAME`
    bool command_clears_environment = false; ///< by `env -i`
    Strings forwarded_variables;             ///< from `mpirun -x NAME`
    Fact<Reading> reading;
    bool in_program = false; ///< a running program asks, and each of its ranks for itself; never stored
    /// COMMAND's part of the job, as it would be with these variables set and unset. Null in a snapshot.
    std::function<Job(const Environment& set, const Strings& unset)> read_again;
};

} // namespace preflight
