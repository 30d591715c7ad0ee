// Copies between pairs of GPUs, with the bytes compared.
#pragma once

#include "live/trial_plan.h"

namespace preflight {

/// Where the trial is, for the parent to read if it never returns.
struct CopyUnderWay {
    bool is_set;
    int from;
    int to;
};

/// Call it in a child. It stops at the first error, which may have spoilt the contexts.
CopyTrial try_copies(const CopyRequest& request, CopyUnderWay& under_way);

} // namespace preflight
