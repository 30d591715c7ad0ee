// What --live found by using the hardware. A trial that was not made is an unknown fact, with the reason.
#pragma once

#include "facts/drivers.h"

namespace preflight {

struct MulticastTrial {
    int gpus = 0;
    int wanted = 0; ///< groups
    int bound = 0;
    std::optional<VendorError> error; ///< that stopped it
    std::string failure;              ///< it hung or crashed, here
};

struct AllReduceTrial {
    int gpus = 0;
    std::uint64_t bytes = 0;
    std::uint64_t nanoseconds = 0; ///< for one, in the better attempt
    std::uint64_t wrong_values = 0;
    std::optional<VendorError> error;
    std::string failure;

    /// GB/s, as nccl-tests defines them.
    double algorithm_bandwidth() const {
        return static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(nanoseconds, 1));
    }
    double bus_bandwidth() const { return algorithm_bandwidth() * 2 * (gpus - 1.0) / std::max(gpus, 1); }
};

struct PortTrial {
    std::string port;
    std::optional<VendorError> error;
    Fact<bool> wrote;        ///< whether the data arrived intact
    bool gpu_memory = false; ///< the result is for GPU memory, after host memory had worked
    Strings rising_counters;
};

struct RdmaTrial {
    std::vector<PortTrial> ports;
    std::string failure;
};

struct Trials {
    Fact<MulticastTrial> multicast;
    Fact<AllReduceTrial> all_reduce;
    Fact<RdmaTrial> rdma;
};

} // namespace preflight
