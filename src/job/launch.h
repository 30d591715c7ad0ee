// A command on its way through wrappers, scripts and launchers.
#pragma once

#include "base/config.h"
#include "shell/process.h"

namespace preflight {

/// How much a command looks like the job. Of a script's commands, the heaviest is taken.
enum class Weight { none, tool, own_program, python, hidden, tasks, ranks };

/// What the source of the Python program shows.
struct PythonTraits {
    bool joins_by_variables = false; ///< it is one rank, and leaves MASTER_ADDR, RANK and WORLD_SIZE as it finds them
    bool starts_ranks = false;
    bool asks_scheduler = false;
    bool is_blank = false; ///< its name is, so there is no such program
};

/// One of the processes that are to meet: a launcher of ranks, or else a rank.
struct Participant {
    std::string host;
    Strings words;
    std::string run_id;
    std::optional<LaunchStage> launcher;
    Environment variables; ///< those that bear on the meeting
};

/// The GPUs of the Slurm job in which the command runs.
struct JobGpus {
    std::optional<int> asked_on_node;
    bool are_asked_for = false;
    std::string devices; ///< CUDA_VISIBLE_DEVICES as Slurm set it, if the tool runs in that job
};

/// What sbatch was given.
struct BatchRequest {
    std::string script;                   ///< empty if that is no file
    std::optional<std::string> partition; ///< empty for the default one, and nothing if it is not known
};

struct Launch : Process {
    bool cleared = false; ///< the inherited variables are gone
    int depth = 0;        ///< of commands within commands

    Strings words;                    ///< of the simple command that is being read
    std::size_t next = 0;             ///< the first of them that is still to be read
    Strings guessed_words;            ///< those that came from a doubtful variable
    std::optional<std::string> input; ///< its here-document

    std::vector<LaunchStage> stages;
    Strings forwarded;
    Reading reading; ///< without its doubts and the lines that were not run, which the process has
    Weight weight = Weight::none;
    std::string program;            ///< the executable or script that leads to the ranks' NCCL
    bool program_is_python = false; ///< it is a launcher that starts the ranks with its own Python
    PythonTraits python;

    bool is_batch_job = false; ///< sbatch's request has been read
    BatchRequest batch;
    JobGpus job_gpus;
    std::string ignored_option;       ///< a sentence on one that srun passes over
    std::string run_id;               ///< torchrun's
    bool has_master_address = false;  ///< MASTER_ADDR was set before a launcher replaced it
    std::vector<Participant> members; ///< some of the tasks of srun or mpirun
    int member_count = 0;             ///< of all of them
    bool has_company = false;         ///< the script starts something beside it, which may be more of the same job

    bool done() const { return next >= words.size(); }
    std::string peek() const { return done() ? "" : words[next]; }
    std::string take() { return done() ? "" : words[next++]; }
    Strings take_rest();
    bool at_option() const { return peek().size() > 1 && peek().starts_with('-'); }

    /// NAME=VALUE; any other word is passed over.
    void assign(const std::string& word);
    void clear_variables();
    /// A launcher sets these for each of its tasks, so a script behind it sees no one value.
    void leave_to_launcher(std::string_view names);

    /// Of a file that `reader` needs. If there is no text, the reason has been recorded.
    std::optional<std::string> read_needed(const std::string& path, std::string_view reader);
    std::optional<Config> read_config(const std::string& path, std::string_view reader);

    void add_stage(LaunchStage stage);
    void weigh(Weight least) { weight = std::max(weight, least); }
    void object(Objection objection);
    /// What to do about a value that came out empty.
    std::string fix_for_empty_value() const;
    /// The file's reader will stop at it, so the job is followed no further.
    void refuse_file(const std::string& file_place, const std::string& text, const std::string& fix = "");
    /// The job cannot be followed from here.
    void lose(const std::string& why);
    /// The same where the tool would see the job if it stood before this word.
    void lose_before(std::size_t word, const std::string& why);
    void suggest_tool_before(std::size_t word);
};

} // namespace preflight
