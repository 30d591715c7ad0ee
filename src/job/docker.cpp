#include "job/docker.h"

#include <re2/re2.h>

#include "facts/node.h"

namespace preflight {
namespace {

/// "16g", "1.5GB" or "512MiB", all in powers of 1024.
std::optional<std::uint64_t> docker_size(const std::string& text) {
    static const RE2 size(R"((\d{1,15}(?:\.\d{1,9})?) ?([kmgt]?)i?b?)");
    double number = 0;
    std::string unit;
    if (!RE2::FullMatch(lower(text), size, &number, &unit)) return std::nullopt;
    const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit) + 1;
    const double bytes = number * static_cast<double>(std::uint64_t{1} << (10 * power));
    return bytes < 0x1p63 ? static_cast<std::uint64_t>(bytes) : unlimited;
}

/// "all", or a list of numbers or UUIDs.
GpuGrant gpus_named(const Strings& names) {
    if (contains(names, "all") || contains(names, "nvidia.com/gpu=all")) return {};
    const auto is_device = [](const std::string& name) {
        return is_known(name) && (as_count(name) || starts_with_any(name, {"GPU-", "MIG-"}));
    };
    if (names.empty() || !all(names, is_device)) return {.given = Given::unknown};
    GpuGrant grant{.count = static_cast<int>(names.size())};
    if (all(names, as_count)) grant.numbers = mapped(names, [](const std::string& name) { return *as_count(name); });
    return grant;
}

/// Fields with commas between them, of which a list of devices has quotes of its own.
GpuGrant gpus_asked(const std::string& value) {
    static const RE2 devices(R"re("device=([^"]*)"|(?:^|,)device=([^,]*))re");
    static const RE2 count(R"((?:^|,)(?:count=)?(all|-1|\d+)(?:,|$))");
    std::string quoted;
    std::string text;
    if (!is_known(value)) return {.given = Given::unknown};
    if (RE2::PartialMatch(value, devices, &quoted, &text)) return gpus_named(words(quoted + text, ", "));
    if (!RE2::PartialMatch(value, count, &text)) return {.given = Given::unknown};
    return as_count(text) == 0 ? GpuGrant{.given = Given::no} : GpuGrant{.count = as_count(text)};
}

std::optional<std::string> variable_given(const LauncherOptions& options, const std::string& name) {
    std::optional<std::string> value;
    for (const std::string& item : options.every("env"))
        if (item == name || item.starts_with(name + "="))
            value = item == name ? unknown_part : item.substr(name.size() + 1);
    return value;
}

GpuGrant gpus_granted(const LauncherOptions& options) {
    constexpr std::string_view cdi_prefix = "nvidia.com/gpu=";
    const Strings devices = options.every("device");
    Strings by_cdi;
    for (const std::string& device : devices)
        if (device.starts_with(cdi_prefix)) by_cdi.push_back(device.substr(cdi_prefix.size()));
    if (options.every("gpus").size() > 1) return {.given = Given::unknown};
    if (options.has("gpus")) return gpus_asked(options.text("gpus"));
    if (!by_cdi.empty()) return gpus_named(by_cdi);
    if (const auto list = variable_given(options, "NVIDIA_VISIBLE_DEVICES")) return gpus_named(words(*list, ", "));
    // A file of variables may choose among them.
    if (options.text("runtime") == "nvidia") return {.given = options.has("env-file") ? Given::unknown : Given::yes};
    const auto may_be_gpu = [](const std::string& device) {
        return !is_known(device) || has_text(device, "gpu") || starts_with_any(device, {"/dev/nvidia", "/dev/kfd"});
    };
    return {.given = any(devices, may_be_gpu) || options.has("runtime") ? Given::unknown : Given::no};
}

Given adapters_granted(const LauncherOptions& options) {
    const Strings devices = options.every("device");
    const auto is_adapter = [](const std::string& path) { return has_text(path, "/dev/infiniband"); };
    if (any(devices, is_adapter) || variable_given(options, "NVIDIA_MOFED") == "enabled") return Given::yes;
    const auto may_hold_adapter = [&](const std::string& bind) {
        return is_adapter(bind) || bind.starts_with("/dev:");
    };
    const bool has_other_sign = !all(devices, is_known) || any(docker_binds(options), may_hold_adapter) ||
                                any(devices, [](const std::string& path) { return has_text(path, "/dev/cxi"); });
    return has_other_sign ? Given::unknown : Given::no;
}

ShmGrant shm_granted(const LauncherOptions& options, Runtime runtime) {
    const std::string ipc = options.text("ipc", "private");
    const Strings binds = docker_binds(options);
    if (ipc == "host" || any(binds, [](const std::string& bind) { return bind.starts_with("/dev/shm:/dev/shm"); }))
        return {};
    const bool is_replaced = any(options.given, [](const LauncherOption& option) {
        return is_one_of(option.name, {"volume", "mount", "tmpfs"}) && has_text(option.value, "/dev/shm");
    });
    if (is_replaced || !is_one_of(ipc, {"private", "shareable"})) return {.given = Given::unknown};
    if (!options.has("shm-size")) return {.given = Given::no};
    const std::optional<std::uint64_t> bytes = docker_size(options.text("shm-size"));
    if (!bytes) return {.given = Given::unknown};
    if (*bytes > 0) return {.bytes = bytes};
    return {.given = runtime == Runtime::podman ? Given::unknown : Given::no};
}

NetworkKind network_granted(const LauncherOptions& options) {
    const std::string network = options.text("network", options.has("pod") ? "" : "bridge");
    if (network == "host") return NetworkKind::host;
    const bool is_private = is_one_of(network, {"bridge", "default", "slirp4netns", "pasta"});
    return is_private && options.every("network").size() < 2 ? NetworkKind::bridge : NetworkKind::other;
}

/// Podman's -1 is only as much as its caller may have.
std::optional<std::uint64_t> memlock_granted(const LauncherOptions& options, Runtime runtime) {
    std::optional<std::uint64_t> bytes;
    for (const std::string& limit : options.every("ulimit")) {
        const Strings parts = split(limit, "=:");
        if (parts.size() < 2 || parts.front() != "memlock") continue;
        const std::optional<std::int64_t> soft = parse_integer(parts[1]);
        if (soft >= 0) bytes = static_cast<std::uint64_t>(*soft);
        if (soft == -1 && runtime != Runtime::podman) bytes = unlimited;
    }
    return bytes;
}

void allow_for_unread_options(ContainerSpec& spec) {
    for (Given* given : {&spec.gpus.given, &spec.adapters, &spec.shm.given})
        if (*given == Given::no) *given = Given::unknown;
    if (spec.network == NetworkKind::bridge) spec.network = NetworkKind::other;
}

} // namespace

ContainerSpec docker_spec(const LauncherOptions& options, Runtime runtime, bool has_unread) {
    const bool is_privileged = options.text("privileged", "false") != "false";
    const auto locks_memory = [](const std::string& list) {
        return has_text(upper(list), "IPC_LOCK") || upper(list) == "ALL";
    };
    ContainerSpec spec{.runtime = runtime,
                       .gpus = gpus_granted(options),
                       .adapters = is_privileged ? Given::yes : adapters_granted(options),
                       .network = network_granted(options),
                       .shm = shm_granted(options, runtime),
                       .has_own_limits = true,
                       .may_lock_memory = is_privileged || any(options.every("cap-add"), locks_memory),
                       .memlock = memlock_granted(options, runtime)};
    // It has every device, and lacks at most the driver's libraries, which a folder may bring.
    if (is_privileged) spec.gpus = {.given = spec.gpus.given == Given::yes ? Given::yes : Given::unknown};
    if (has_unread) allow_for_unread_options(spec);
    return spec;
}

Strings docker_binds(const LauncherOptions& options) {
    // Any other source names a volume.
    Strings binds = filtered(options.every("volume"), [](const std::string& bind) {
        return starts_with_any(bind, {"/", "."}) && has_text(bind, ":");
    });
    static const RE2 source(R"((?:^|,)(?:source|src)=([/.][^,]*))");
    static const RE2 target(R"((?:^|,)(?:target|destination|dst)=([^,]*))");
    for (const std::string& mount : options.every("mount")) {
        std::string outside;
        std::string inside;
        if (RE2::PartialMatch(mount, source, &outside) && RE2::PartialMatch(mount, target, &inside))
            binds.push_back(sformat("{}:{}", outside, inside));
    }
    return binds;
}

} // namespace preflight
