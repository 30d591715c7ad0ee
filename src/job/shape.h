// How many nodes and ranks the job has, and who says so.
#pragma once

#include "facts/facts.h"
#include "job/origin.h"

namespace preflight {

struct Count {
    int value = 0;
    Origin origin;
    bool is_range = false; ///< it was given as MIN:MAX, and this is the most
};

struct Shape {
    std::optional<Count> nodes;
    std::optional<Count> node_rank;
    std::optional<Count> local_ranks; ///< on this node; for "one for each GPU" it is filled in once they are known
    std::optional<Count> local_rank;  ///< this process's own, if it is one rank
    std::optional<Count> world_size;
    std::optional<Origin> rank_for_each_gpu; ///< the option that asks for this, if one does
    std::optional<Count> launchers;          ///< copies of torchrun on this node, if srun or mpirun starts several
    bool gpus_bound_to_task = false;         ///< the launcher shows each task only its own GPUs
    std::optional<Count> task_nodes;         ///< on which srun or mpirun starts, or started, its tasks
    std::optional<Count> local_tasks;
    bool draws_node_ranks = false; ///< the rendezvous numbers the nodes, whatever they are told

    /// Neither holds if nothing says how many there are.
    bool spans_nodes() const { return nodes && nodes->value > 1; }
    bool one_node() const { return nodes && !spans_nodes(); }
};

Shape plan_shape(const Job& job, const Environment& environment);

/// An empty one for a snapshot that has none.
const Reading& reading_of(const Job& job);
/// Null if COMMAND starts none.
const ContainerSpec* container_of(const Job& job);
ScriptNeeds script_needs(const Job& job);
const LaunchStage* find_stage(const Job& job, Launcher launcher);
/// The tasks on each node, from Slurm's "2(x3),1".
std::vector<int> slurm_task_counts(const std::string& text);

} // namespace preflight
