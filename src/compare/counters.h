// The counters of errors and wear. One reading says little, so each has a ceiling in the profile and a usual rate.
#pragma once

#include <array>

#include "engine/profile.h"

namespace preflight {

struct Counter {
    std::string_view key;  ///< in JSON and metrics
    std::string_view noun; ///< what it counts, in the singular
    Aspect aspect;         ///< by which its check declares it
    Fact<std::uint64_t> (*of_gpu)(const Gpu&) = nullptr;
    Fact<std::uint64_t> (*of_port)(const AdapterPort&) = nullptr;
    Profile::Number Profile::*ceiling = nullptr;
    std::int64_t lowest_ceiling = 0; ///< that is learnt
    std::uint64_t usual_per_hour = 0;
    std::uint64_t usual_per_boot = 0;
    std::string_view fix;
};

extern const Counter link_downs, symbol_errors, remapped_rows, pcie_replays;
inline constexpr std::array all_counters = {&link_downs, &symbol_errors, &remapped_rows, &pcie_replays};

struct CounterReading {
    const Counter* counter = nullptr;
    Subject device;
    std::size_t serial = 0; ///< a hash of a GPU's UUID, since its number may pass to another
    std::uint64_t value = 0;

    bool operator==(const CounterReading&) const = default;
};

/// All that a snapshot knows of them.
struct CounterReadings {
    std::optional<std::uint64_t> taken_at;
    std::string boot;
    std::vector<CounterReading> values;

    bool operator==(const CounterReadings&) const = default;
};

CounterReadings read_counters(const Facts& facts);

struct Growth {
    CounterReading now;
    std::uint64_t before = 0;
    std::optional<std::uint64_t> seconds; ///< between the readings
    bool is_alarming = false;             ///< it is more than sound hardware counts in that time

    /// "500 more symbol errors on mlx5_3 in 24 hours"
    std::string text() const;
};

/// Of one node. A counter that has fallen was cleared, and then nothing is known of its growth.
std::vector<Growth> growth_between(const CounterReadings& earlier, const CounterReadings& later);

} // namespace preflight
