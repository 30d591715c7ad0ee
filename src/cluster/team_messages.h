// What ranks send each other to make real communicators.
#pragma once

#include "compare/job_trial.h"
#include "live/trial_plan.h"

namespace preflight {

/// `count` ranks from `first`, `step` apart. This keeps a message short: one rank from each of many equal nodes is one
/// run.
struct RankRun {
    int first = 0;
    int step = 1;
    int count = 0;
};

/// Processes that each bring the same number of GPUs.
struct Bench {
    int gpus = 0;
    std::vector<RankRun> ranks;
};

/// The processes of one communicator, in the order of NCCL's ranks.
using Team = std::vector<Bench>;

struct OfferAnswer {
    Fact<TeamOffer> offer;
    int milliseconds_left = 0; ///< of this rank's own deadline
};

struct SeatAnswer {
    TeamResult result = TeamResult::untried;
    bool declined = false; ///< it could not even try, so the others' troubles prove nothing
    std::string trouble;
    std::uint64_t nanoseconds = 0;
    std::uint64_t nccl_estimate = 0; ///< of the same; 0 if it gave none
    NcclChoices planned;
    Fact<NcclChoices> chosen;
};

} // namespace preflight
