// The job's communicators, as far as the user or the framework's sizes say what they are.
#pragma once

#include "facts/job.h"

namespace preflight {

struct Plan;

/// Communicators of one shape that have GPUs of this node.
struct CommunicatorGroup {
    std::int64_t count = 0;
    int local_gpus = 0;     ///< of each; 0 for all of the node's ranks, however many they are
    bool spans_job = false; ///< each has ranks on the job's other nodes too, if it has any
    int stride = 0;         ///< between the local ranks of each, where they are known to lie in rows
};

bool user_gives_communicators(const Job& job);
/// Whether the user's options or the framework's sizes give any.
bool declares_communicators(const Job& job);
/// Those that are declared. A bare count is taken to span all ranks. What is laid over the whole job is counted
/// for its first node, so that every node reaches the same advice.
std::vector<CommunicatorGroup> declared_communicators(const Job& job, const Plan& plan);
/// The same with the default group, which every job has, unless a bare count includes it.
std::vector<CommunicatorGroup> all_communicators(const Job& job, const Plan& plan);
/// One for each row of each dimension. Frameworks make more, so it is a lower bound.
std::vector<CommunicatorGroup> parallel_communicators(const ParallelSizes& sizes, const Plan& plan);
/// The groups over combined dimensions that Megatron makes besides. Each has a communicator only if it is used, or if
/// PyTorch makes one at once.
std::vector<CommunicatorGroup> further_communicators(const Job& job, const Plan& plan);
/// How many of them hold two or more GPUs of this node.
std::int64_t count_shared_on_node(const std::vector<CommunicatorGroup>& groups, const Plan& plan);

/// The product of the sizes that add ranks, which ep does not.
std::int64_t ranks_of(const ParallelSizes& sizes);
/// Those that one copy of the experts takes.
std::int64_t expert_ranks_of(const ParallelSizes& sizes);
/// The whole job's, if its shape says.
std::optional<std::int64_t> stated_ranks(const Plan& plan);

} // namespace preflight
