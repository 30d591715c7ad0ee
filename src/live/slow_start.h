// What is known to make a trial's start slow, with no sign of progress.
#pragma once

#include "plan/plan.h"

namespace preflight {

struct SlowStart {
    int cold_gpus = 0;          ///< without persistence mode, the driver starts them anew for each trial
    bool lacks_kernels = false; ///< the libnccl is older than the GPU, so the driver first compiles its kernels

    /// About the longest that has been reported for these causes; 0 without any.
    int seconds() const;
    /// How many timeouts a trial may go without progress. With the default timeout that covers `seconds` well.
    double patience() const;
};

SlowStart slow_start_of(const Facts& facts, const Plan& plan);

} // namespace preflight
