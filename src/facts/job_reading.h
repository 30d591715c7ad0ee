// What was learnt from COMMAND and the files that it names. It holds none of their text.
#pragma once

#include <map>

#include "base/fact.h"
#include "base/text.h"
#include "facts/container.h"

namespace preflight {

inline constexpr const char* the_command = "the command";

/// A place is "/home/me/train.sh:12", a file, or `the_command`.
struct Remark {
    std::string place;
    std::string text;

    bool is_in_file() const { return place.starts_with('/'); }
    bool operator==(const Remark&) const = default;
};

/// What a launcher, a framework or the shell will make of a mistake in its input.
struct Objection {
    enum class Kind { file, counts, line, slurm, no_srun, world, meeting, shared_gpus, stop, unexported, variables };
    enum class Harm { none, possible, fatal };

    Kind kind = Kind::line;
    Harm harm = Harm::fatal;
    std::string place;
    std::string text;
    std::string fix;
    Fact<bool> ends_reading; ///< it is why the job was lost
};

/// What the lines that would have to be run may have changed.
struct Doubts {
    bool variables = false; ///< any but the settled ones
    bool limits = false;
    bool python = false;
    bool shape = false;
    Strings settled;  ///< variables that were set or unset after the last such line
    Strings computed; ///< variables whose value is a program's output
};

/// The sizes that a framework was given.
struct Parallelism {
    std::string source;
    std::map<std::string, int> sizes; ///< by tp, pp, dp, cp, and for experts ep and etp
    int product = 1;                  ///< of those that take ranks
    bool is_whole = false;            ///< the product is the job; otherwise replicas fill the other ranks
};

inline constexpr const char* megatron_name = "Megatron";

/// A part of a trainer that has a world of its own, such as its actor.
struct Role {
    std::string name;
    std::string place;
    int ranks = 0;
    Parallelism parallelism;
    bool is_sure = true; ///< the trainer is known to use these sizes
};

/// What the innermost launcher does when it sees too few GPUs for its line.
enum class Fallback {
    none,
    one_process, ///< if it sees only one
    ray,
};

/// FSDP's reshard_after_forward, given as a number of ranks.
struct Resharding {
    std::string place;
    int ranks = 0;
};

/// What a change to the variables or limits that COMMAND starts with must reckon with.
struct ScriptNeeds {
    bool others_may_span_nodes = false; ///< the script has other launches, and they get the same variables
    Strings reads;                      ///< inherited variables, or absent ones, on which its course may depend
    Strings stops_without;              ///< as under `set -u`
    Strings sets_limits;
};

/// The command that was taken for the job.
struct MainCommand {
    enum class Kind {
        chore,   ///< such as `true`: it starts no ranks
        job,     ///< a launcher, or a program that is known to be the job itself
        unknown, ///< it may start ranks by any means
    };

    Kind kind = Kind::job;
    std::string place;
    std::string name; ///< of its executable
};

struct Reading {
    bool has_command = false;
    std::optional<Remark> lost; ///< where the launch could be followed no further
    /// The line on which the tool would see the job. The text is the word that it goes before, if that is a known
    /// program's name. No other word is kept, since any may be a secret.
    Fact<Remark> tool_goes;
    std::vector<Remark> not_run;
    Doubts doubts;
    std::vector<Objection> objections;
    std::map<std::string, std::string> places; ///< where each of COMMAND's variables was set
    Fact<MainCommand> main_command;
    Fact<Strings> collectives; ///< that the program's source is seen to run, beside all-reduce
    std::string framework;
    Strings set_by_framework;
    std::optional<Parallelism> parallelism;
    Fact<std::vector<Role>> roles = std::vector<Role>();
    Fact<Fallback> fallback = Fallback::none;
    std::optional<Resharding> resharding;
    bool submits = false;               ///< a scheduler or ssh starts the ranks, so this host need not be one of theirs
    bool may_start_other_nodes = false; ///< by some means other than srun or mpirun
    bool passes_all_variables = false;  ///< mpirun does without -x: under Slurm, or because it is not Open MPI's
    bool one_gpu_for_each_task = false;
    bool uses_symmetric_memory = false; ///< by one of the framework's options
    Fact<ScriptNeeds> script = ScriptNeeds();
    Fact<std::optional<ContainerSpec>> container = std::optional<ContainerSpec>(); ///< in which the ranks run
};

} // namespace preflight
