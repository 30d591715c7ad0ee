// What ranks send each other. Everything that is read is a peer's, and may be rubbish.
#pragma once

#include "cluster/team_messages.h"
#include "compare/cluster_facts.h"
#include "compare/digest.h"
#include "engine/judge.h"
#include "live/rdma_endpoint.h"
#include "os/deadline.h"

namespace preflight {

inline constexpr std::size_t largest_message = 16 << 20;

/// From rank 0 to all: the next thing to do.
struct Order {
    enum class Kind { apply, paths, other_paths, rdma, verdict, offer, all_reduce, drawing };

    Kind kind = Kind::verdict;
    Changes changes; ///< for apply: the job-wide ones, in place of those of any earlier order
    bool own_changes_too = false;
    std::vector<RankRun> ring; ///< the nodes' leaders, for the trials; for drawing, the one to answer
    std::string digest_key;    ///< under which their listen points are
    Strings interfaces;        ///< for other_paths
    int status = 0;            ///< for the verdict: the exit status, 0 for go
    bool reaches_all = false;  ///< for the verdict: every rank is still waiting for it
    std::vector<Team> teams;   ///< for all_reduce: the communicators to make side by side
    std::uint64_t bytes = 0;
    int milliseconds = 0;
};

/// From rank 0 to nodes that show the report themselves: the part of it that is about the whole job.
struct JobConclusion {
    int nodes_checked = 1;
    Decision decision = Decision::no_go;
    std::vector<Finding> findings;
    std::vector<WaivedFinding> waived;
    std::vector<CheckResult> checks;
    std::vector<BlindSpot> blind_spots;
    Changes recommended;
};

/// From the child that took part to its parent.
struct ClusterDecision {
    int status = 0; ///< the same on every rank; 0 is go
    Changes applied;
    bool published = false; ///< this rank printed the report
};

/// A leader's answer to an order for trials.
struct TrialResults {
    std::vector<PathTrial> paths;
    std::vector<NameTrial> names;
};

/// One rail's ends: to be written to by the previous node, and to write to the next.
struct RailEnds {
    std::string port;
    RdmaAddress inward;
    RdmaRegion target;
    RdmaAddress outward;
};

inline int in_milliseconds(Seconds time) {
    return static_cast<int>(std::clamp<double>(time / std::chrono::milliseconds(1), 0, INT32_MAX));
}

std::vector<RankRun> as_runs(const std::vector<int>& ranks);
/// Throws InputError for a rank outside the job.
std::vector<int> ranks_in(const std::vector<RankRun>& runs, int job_size);

/// For Digest, Order, JobConclusion, ClusterDecision, the answers and a list of RailEnds. Reading throws InputError.
template <class Message>
std::string write_message(const Message& message);
template <class Message>
Message read_message(const std::string& text);

} // namespace preflight
