// What sbatch and srun are asked for, and how Slurm writes its lists. Run against 22.05, and read against 26.05.
#pragma once

#include "job/launcher.h"

namespace preflight {

inline constexpr int largest_job_gpus = 500'000;
inline constexpr int most_slurm_nodes = 8192;

/// Nothing for a count that is none, or too large to follow.
inline std::optional<int> as_node_count(int count) {
    return count > 0 && count <= most_slurm_nodes ? std::optional(count) : std::nullopt;
}

Grammar sbatch_grammar();
Grammar srun_grammar();

/// A count is empty if it is not asked for.
struct SlurmRequest {
    std::optional<int> nodes;
    std::optional<int> tasks;
    std::optional<int> tasks_per_node;
    std::optional<int> cpus_per_task;
    std::optional<int> gpus;
    std::optional<int> gpus_per_node; ///< also by --gres
    std::optional<int> gpus_per_task;
    bool are_tasks_unknown = false; ///< a count of nodes or tasks is computed or a range, or is given in another way
    bool are_gpus_unknown = false;

    bool asks_for_gpus() const { return gpus || gpus_per_node || gpus_per_task || are_gpus_unknown; }
};

SlurmRequest slurm_request(const LauncherOptions& options);
/// Of [TYPE:]COUNT,...
std::optional<int> slurm_gpu_count(const std::string& text);

/// The hosts of a list such as "gpu[01-03,7],big", or of its stand-in. None if it is not known.
Strings slurm_hosts(const Process& process, const std::string& list);
/// As evenly as can be, with the larger shares first.
std::vector<int> spread_over(int tasks, int nodes);
/// "2(x3),1"
std::string slurm_counts_text(const std::vector<int>& counts);
/// "2,3" for two GPUs from the third on.
std::string gpu_list(int from, int count);

/// Of the job in which the process runs.
std::optional<int> job_nodes(const Process& process);
/// Whether this process is the one that Slurm runs once, on a job's first node.
bool is_batch_script(const Process& process);
/// Why a value that should name one host does not, as in "is empty". Empty if it may.
std::string why_no_host(const std::string& address);

/// Gives the batch script its variables, and objects to what Slurm will refuse.
void allocate(Launch& launch, const LauncherOptions& options);

} // namespace preflight
