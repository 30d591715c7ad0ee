// Rank 0 orders an all-reduce over the whole job, and then smaller ones until it can name the node at fault.
#pragma once

#include "cluster/team_roster.h"
#include "os/deadline.h"

namespace preflight {

struct RoundsSetting {
    Deadline end;
    bool seeks_broken_node = true;
    bool seeks_slow_node = true;
    /// Gives the order to every rank, and returns their answers. Nothing if a rank has been lost.
    std::function<std::optional<std::map<int, SeatAnswer>>(const Order&)> ask;
    std::function<void(const std::string&)> announce;
};

/// Throws Unknown if no process has a GPU to offer.
JobTrial try_job_communicator(const Roster& roster, const RoundsSetting& setting);

} // namespace preflight
