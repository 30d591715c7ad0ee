// Which trials --live may make. The rules of trust are here, apart from the code that touches the hardware.
#pragma once

#include "engine/context.h"
#include "engine/profile.h"
#include "plan/connection.h"
#include "plan/plan.h"

namespace preflight {

struct MulticastRequest {
    Strings gpus; ///< UUIDs
    int groups = 1;
};

struct CopyRequest {
    struct Pair {
        std::size_t one = 0; ///< a place in the lists below
        std::size_t other = 0;
    };

    std::vector<Pair> pairs;
    Strings gpus;
    std::vector<int> indices; ///< as nvidia-smi numbers them
};

struct AllReduceRequest {
    Strings gpus;
    std::string library;
    std::uint64_t bytes = 0;
    double floor = 0;               ///< GB/s; below it the trial is repeated
    Fact<std::uint64_t> modelled;   ///< nanoseconds for one
    Strings visible;                ///< the GPUs that the process sees, if those are more than it uses
    std::string plugin;             ///< the path of the network plugin that the job will use
    bool takes_plugin_path = false; ///< this release accepts a path in NCCL_NET_PLUGIN
    NcclChoices planned;
};

/// What one process can bring to a communicator over the whole job.
struct TeamOffer {
    Strings gpus;
    int busy_gpus = 0;
    int local_ranks = 0;     ///< the number that its plan assumed
    std::uint64_t bytes = 0; ///< the most that its network moves in good time
    Strings rails;
    int rail_rate = 0;        ///< Gb/s of the slowest
    int busbw = 0;            ///< MB/s, as modelled for the whole job at `bytes`; 0 if it is not
    std::optional<int> floor; ///< the profile's, in GB/s
    std::optional<bool> nvls;
    int start_seconds = 0; ///< how long a slow start with a known cause may take
};

struct TeamPart {
    AllReduceRequest request;
    TeamOffer offer;
};

struct PortRequest {
    std::string adapter;
    int port = 1;
    int gid_index = 0;
    bool connects = true; ///< EFA has no reliable connections
    std::string gpu;      ///< whose memory to try as well; empty for none
    bool dma_buf = false;
    ConnectionPlan connection;
};

/// Each throws Unknown, with the reason, where the trial may not or cannot be made.
MulticastRequest plan_multicast_trial(const Facts& facts, const Plan& plan);
CopyRequest plan_copy_trial(const Plan& plan);
AllReduceRequest plan_all_reduce_trial(const Facts& facts, const Plan& plan, const Profile& profile);
/// This process's part in an all-reduce over the whole job.
TeamPart plan_team_part(const Facts& facts, const Plan& plan, const Profile& profile);
std::vector<PortRequest> plan_rdma_trial(const Plan& plan);

/// The UUIDs of the job's GPUs that trials may use.
Strings free_gpus(const Plan& plan);

/// The facts as trials see them in this context.
Facts facts_for_trials(const Facts& all_facts, Context context);

} // namespace preflight
