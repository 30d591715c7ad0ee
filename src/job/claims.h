// What one party, such as a launcher's line or its variables, says of the job's shape.
#pragma once

#include "job/shape.h"

namespace preflight {

using MaybeCount = std::optional<Count>;

struct Claim {
    MaybeCount nodes;
    MaybeCount node_rank;
    MaybeCount local_ranks;
    std::optional<Origin> rank_for_each_gpu;
    MaybeCount ranks;
    MaybeCount local_rank;           ///< this process's own
    bool gpus_bound_to_task = false; ///< each task is shown only its own GPUs
    bool draws_node_ranks = false;   ///< the rendezvous numbers the nodes, whatever they are told
};

/// Among the options of srun's or mpirun's stage, for what following its tasks has shown.
inline constexpr const char* tasks_are_ranks_mark = "(each task is a rank)";
inline constexpr const char* own_gpus_mark = "(each task has its own GPUs)";

inline constexpr int largest_count = 100'000'000;

Origin origin_in_line(const LaunchStage& stage, const std::string& option, const std::string& value);
Origin origin_in_variable(const std::string& name, const std::string& value);

/// A range, MIN:MAX or MIN-MAX, counts as its maximum.
MaybeCount count_from(const std::string& text, const Origin& origin);
MaybeCount count_in_option(const LaunchStage& stage, const std::string& name);
/// Of the first of these variables that holds one.
MaybeCount count_in_variable(const Environment& environment, std::string_view names);
/// The larger share, when a total is spread evenly.
MaybeCount divided(const MaybeCount& total, const MaybeCount& parts);
Claim claim_by_placement(const LaunchStage& stage);

} // namespace preflight
