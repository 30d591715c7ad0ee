// The speed that the job's all-reduce should reach, if every node is like this one.
#pragma once

#include "base/fact.h"
#include "plan/speed_model.h"

namespace preflight {

struct Plan;

struct Speed {
    double busbw = 0;
    /// Sockets or host memory carry it. The model takes both to be free, so a real one is slower by an unknown share.
    bool is_ceiling = false;
};

/// Unknown where the model has no standing.
Fact<Speed> expected_speed(const Plan& plan, std::uint64_t bytes = large_message);
/// The same, to judge a trial by: never a ceiling. A process that sees only its own GPUs takes the rest to be alike.
Fact<double> busbw_for_trial(const Plan& plan, std::uint64_t bytes);

} // namespace preflight
