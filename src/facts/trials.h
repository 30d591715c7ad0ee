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

/// What NCCL chooses for one communicator. Whatever is empty was not predicted, or not said.
struct NcclChoices {
    std::string interface; ///< of the bootstrap
    std::string network;   ///< ib, socket or plugin
    Strings adapters;      ///< in sorted order; with sockets, interfaces
    std::optional<bool> gpudirect;
    std::optional<bool> nvls;
};

/// GB/s, as nccl-tests defines them for an all-reduce.
struct Bandwidth {
    double algorithm = 0;
    double bus = 0;

    std::string text() const { return sformat("algbw {:.1f} GB/s, busbw {:.1f} GB/s", algorithm, bus); }
};

inline Bandwidth bandwidth_of(std::uint64_t bytes, std::uint64_t nanoseconds, int ranks) {
    const double algorithm = static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(nanoseconds, 1));
    return {.algorithm = algorithm, .bus = algorithm * 2 * (ranks - 1.0) / std::max(ranks, 1)};
}

/// 0 for a time that is 0, as one that was not given is.
inline double busbw_of(std::uint64_t bytes, std::uint64_t nanoseconds, int ranks) {
    return nanoseconds == 0 ? 0 : bandwidth_of(bytes, nanoseconds, ranks).bus;
}

inline std::uint64_t nanoseconds_at(double busbw, std::uint64_t bytes, std::int64_t ranks) {
    const auto count = static_cast<double>(ranks);
    return static_cast<std::uint64_t>(static_cast<double>(bytes) / busbw * 2 * (count - 1) / count);
}

struct AllReduceTrial {
    int gpus = 0;
    std::uint64_t bytes = 0;
    std::uint64_t nanoseconds = 0; ///< for one, in the better attempt
    std::uint64_t wrong_values = 0;
    std::optional<VendorError> error;
    std::string failure;
    /// Recorded, because advice or another command line changes the plan and not what NCCL did in this trial.
    Fact<NcclChoices> planned;
    Fact<NcclChoices> chosen;
    Fact<std::uint64_t> modelled;      ///< nanoseconds for one, recorded likewise
    Fact<std::uint64_t> nccl_estimate; ///< the same, by ncclGroupSimulateEnd

    Bandwidth bandwidth() const { return bandwidth_of(bytes, nanoseconds, gpus); }
    bool worked() const { return failure.empty() && !error && wrong_values == 0; }
};

struct PeerCopy {
    int from = 0; ///< as nvidia-smi numbers the GPUs
    int to = 0;
    std::uint64_t wrong_bytes = 0;
    std::optional<VendorError> error;
    std::string failure;

    bool worked() const { return failure.empty() && !error && wrong_bytes == 0; }
};

struct CopyTrial {
    std::uint64_t bytes = 0;      ///< in each
    std::vector<PeerCopy> copies; ///< after a hang or a crash, only the one that it struck
    std::string failure;          ///< it hung or crashed outside any copy
};

enum class NcclFeature { p2p, cumem, nvls, gpudirect };

/// The all-reduce once more, with one variable changed.
struct CureTrial {
    NcclFeature turns_off = NcclFeature::p2p;
    std::string variable;
    std::string value;
    AllReduceTrial all_reduce;

    std::string text() const { return variable + "=" + value; }
};

/// The cures that were tried after a fault, in their order. It ends at the first that works.
struct Ladder {
    std::vector<CureTrial> cures;
    std::string stopped; ///< why the rest were not tried, if any were left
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
    Fact<CopyTrial> copies;
    Fact<Ladder> ladder;

    /// Null if none was tried, or none worked.
    const CureTrial* working_cure() const {
        if (!ladder.known() || ladder->cures.empty()) return nullptr;
        return ladder->cures.back().all_reduce.worked() ? &ladder->cures.back() : nullptr;
    }
};

} // namespace preflight
