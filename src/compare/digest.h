// What one rank tells the others: a few KiB in place of its snapshot.
#pragma once

#include "compare/traits.h"
#include "engine/judge.h"

namespace preflight {

/// Where a node listens for the path trials.
struct ListenPoint {
    std::string interface;
    std::string address;
    int port = 0;
};

struct Digest {
    std::string host;
    std::string boot;
    std::string nccl_host_id; ///< NCCL_HOSTID, marked so that an empty one counts
    int rank = -1;            ///< that its variables claim; -1 if none
    int node_rank = -1;
    Fact<Strings> gpus = Strings();              ///< that it will take
    Fact<Environment> variables = Environment(); ///< the job-wide ones
    JobTraits traits;
    std::vector<Finding> findings;
    std::vector<WaivedFinding> waived;
    Strings found; ///< the ids of checks by their status; the rest did not apply
    Strings passed;
    std::map<std::string, std::string> unknown; ///< with the reason
    std::vector<BlindSpot> blind_spots;
    Changes recommended;
    Changes automatic;

    // Only the first rank of a node sends these, its notes, its passed checks and the traits of its hardware.
    bool leads_node = false;
    std::vector<ListenPoint> listen_points; ///< the bootstrap interface's first
    std::string token;                      ///< that a peer must show when it connects
};

/// `is_rank`: the process stands for one rank, or for a launcher of ranks, and not just for its node.
Digest make_digest(const Judgement& judgement, bool leads_node, bool is_rank);

} // namespace preflight
