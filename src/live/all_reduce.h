// An all-reduce through the job's own libnccl. Call these in a child.
#pragma once

#include <functional>

#include "live/nccl_log.h"
#include "live/trial_plan.h"

namespace preflight {

inline constexpr std::size_t communicator_id_bytes = 128;

/// This process's place in a communicator that others are in too.
struct Seat {
    int first_rank = 0; ///< its GPUs take the ranks from here on
    int ranks = 0;
    std::string id; ///< empty for the one with rank 0, which makes it
};

/// Over the GPUs of this process alone.
AllReduceTrial try_all_reduce(const AllReduceRequest& request, NcclLog& log);
/// `made_id` is called if the seat has no id. This process must then live until the others have joined.
AllReduceTrial try_all_reduce(const AllReduceRequest& request, NcclLog& log, const Seat& seat,
                              const std::function<void(const std::string& id)>& made_id);

} // namespace preflight
