#pragma once

#include <cstdint>

namespace preflight {

/// A range, for an amount that depends on NCCL's ring search or on the program's collectives. Neither is predicted.
struct Bounds {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
};

} // namespace preflight
