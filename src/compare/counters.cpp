#include "compare/counters.h"

#include "base/lists.h"

namespace preflight {
namespace {

Fact<std::uint64_t> port_counter(const AdapterPort& port, const std::string& name) {
    if (!port.error_counters.known()) return Unknown{port.error_counters.reason()};
    if (const std::uint64_t* count = lookup(*port.error_counters, name)) return *count;
    return Unknown{"the port has no counter " + name};
}

Fact<std::uint64_t> rows_remapped_by(const Gpu& gpu) {
    if (!gpu.row_remap.known()) return Unknown{gpu.row_remap.reason()};
    return static_cast<std::uint64_t>(std::max(gpu.row_remap->rows, 0));
}

constexpr std::string_view mend_cable = "clean or replace the cable and its transceivers";
constexpr std::uint64_t minute_in_seconds = 60;
constexpr std::uint64_t hour_in_seconds = 3600;

std::string span_text(std::uint64_t seconds) {
    constexpr std::uint64_t day = 24 * hour_in_seconds;
    if (seconds >= 2 * day) return counted(seconds / day, "day");
    if (seconds >= 2 * hour_in_seconds) return counted(seconds / hour_in_seconds, "hour");
    return counted(std::max<std::uint64_t>(seconds / minute_in_seconds, 1), "minute");
}

/// A rate over a few seconds would make much of one error, and without times a day is assumed.
std::uint64_t usual_growth(const Counter& counter, std::optional<std::uint64_t> seconds, bool rebooted) {
    const std::uint64_t span = std::max(seconds.value_or(24 * hour_in_seconds), 10 * minute_in_seconds);
    return counter.usual_per_hour * span / hour_in_seconds + (rebooted ? counter.usual_per_boot : 0);
}

} // namespace

// The rates are NVSentinel's for the ports, and DCGM's for PCIe. The ceilings are estimates.
const Counter link_downs{.key = "link_downs",
                         .noun = "link-down",
                         .aspect = Aspect::link_errors,
                         .of_port = [](const AdapterPort& port) { return port_counter(port, "link_downed"); },
                         .ceiling = &Profile::max_link_downs,
                         .lowest_ceiling = 10,
                         .usual_per_boot = 2,
                         .fix = mend_cable};
const Counter symbol_errors{.key = "symbol_errors",
                            .noun = "symbol error",
                            .aspect = Aspect::link_errors,
                            .of_port = [](const AdapterPort& port) { return port_counter(port, "symbol_error"); },
                            .ceiling = &Profile::max_symbol_errors,
                            .lowest_ceiling = 1000,
                            .usual_per_hour = 120,
                            .fix = mend_cable};
const Counter remapped_rows{.key = "remapped_rows",
                            .noun = "remapped row",
                            .aspect = Aspect::wear,
                            .of_gpu = rows_remapped_by,
                            .ceiling = &Profile::max_remapped_rows,
                            .lowest_ceiling = 7,
                            .fix = "run dcgmi diag -r 3, and have the GPU replaced if it goes on"};
const Counter pcie_replays{.key = "pcie_replays",
                           .noun = "PCIe replay",
                           .aspect = Aspect::wear,
                           .of_gpu = [](const Gpu& gpu) { return gpu.pcie_replays; },
                           .ceiling = &Profile::max_pcie_replays,
                           .lowest_ceiling = 1000,
                           .usual_per_hour = 480,
                           .fix = "have the GPU or its riser reseated"};

CounterReadings read_counters(const Facts& facts) {
    CounterReadings readings{.boot = facts.system.known() ? facts.system->platform.boot : ""};
    if (facts.taken_at.known()) readings.taken_at = *facts.taken_at;
    const auto add = [&](const Counter* counter, const Subject& device, std::size_t serial,
                         const Fact<std::uint64_t>& value) {
        if (value.known()) readings.values.push_back({counter, device, serial, *value});
    };
    const auto add_gpu = [&](const Gpu& gpu) {
        const std::size_t serial = std::hash<std::string>()(gpu.uuid);
        for (const Counter* counter : all_counters)
            if (counter->of_gpu != nullptr) add(counter, Subject::gpu(gpu.index), serial, counter->of_gpu(gpu));
    };
    const auto add_port = [&](const Adapter& adapter, const AdapterPort& port) {
        const Subject device = Subject::port(adapter.name + ":" + std::to_string(port.number));
        for (const Counter* counter : all_counters)
            if (counter->of_port != nullptr) add(counter, device, 0, counter->of_port(port));
    };
    if (facts.nvml.known())
        for (const Gpu& gpu : facts.nvml->gpus)
            if (!gpu.error) add_gpu(gpu);
    if (facts.devices.known())
        for (const Adapter& adapter : facts.devices->adapters)
            for (const AdapterPort& port : adapter.ports) add_port(adapter, port);
    return readings;
}

std::string Growth::text() const {
    return sformat("{} on {} {}", counted(now.value - before, "more " + std::string(now.counter->noun)),
                   subject_text(now.device), seconds ? "in " + span_text(*seconds) : "since the earlier snapshot");
}

std::vector<Growth> growth_between(const CounterReadings& earlier, const CounterReadings& later) {
    std::optional<std::uint64_t> seconds;
    if (earlier.taken_at && later.taken_at) {
        if (*later.taken_at < *earlier.taken_at) return {};
        seconds = *later.taken_at - *earlier.taken_at;
    }
    std::vector<Growth> grown;
    for (const CounterReading& now : later.values) {
        const CounterReading* then = first(earlier.values, [&](const CounterReading& other) {
            return other.counter == now.counter && other.serial == now.serial &&
                   (now.counter->of_gpu != nullptr || other.device == now.device);
        });
        if (then == nullptr || now.value <= then->value) continue;
        const std::uint64_t usual = usual_growth(*now.counter, seconds, earlier.boot != later.boot);
        grown.push_back(
            {.now = now, .before = then->value, .seconds = seconds, .is_alarming = now.value - then->value > usual});
    }
    return grown;
}

} // namespace preflight
