// Where the variables of PyTorch and libfabric matter.
#pragma once

#include "job/launcher_traits.h"
#include "plan/extensions.h"
#include "preconditions.h"

namespace preflight {

/// The job brings its own Python, and its launcher is PyTorch's or is built on it.
inline bool has_unseen_torch(const Input& in) {
    const Reading& reading = reading_of(in.facts.job);
    if (!reading.doubts.python || (in.facts.software.known() && in.facts.software->program.torch)) return false;
    return !reading.one_gpu_for_each_task && // as JAX takes them
           (!reading.framework.empty() ||
            any(in.facts.job.launch, [](const LaunchStage& stage) { return !traits_of(stage).starts_tasks; }));
}

inline Precondition torch_found() {
    return unless([](const Input& in) { return !has_unseen_torch(in) && !in.facts.software->program.torch; },
                  "the program has no PyTorch", need::libraries);
}

/// An unseen one is taken for a recent release, since they all refuse the same values.
inline Version torch_version(const Input& in) {
    if (has_unseen_torch(in)) return Version{2, 9};
    const std::optional<Torch>& torch = in.facts.software->program.torch;
    const std::optional<Version> version = torch ? Version::parse_prefix(torch->version) : std::nullopt;
    if (!version) throw Unknown{"PyTorch's release is not known"};
    return *version;
}

/// Null if it is unset. PyTorch reads its variables before NCCL has put those of nccl.conf into the environment.
inline const Setting* torch_setting(const Input& in, const std::string& name) {
    const Setting* setting = in.setting(name);
    return setting != nullptr && !setting->is_in_file() ? setting : nullptr;
}

inline Precondition libfabric_loaded() {
    const auto is_absent = [](const Input& in) {
        const Plugin* plugin = loaded_network_plugin(in.plan);
        return plugin == nullptr || kind_of(*plugin) != PluginKind::libfabric;
    };
    return unless(is_absent, "NCCL loads no plugin for libfabric", need::variables);
}

/// A fault of one variable, which taking it back cures.
inline Finding finding_on(const Setting& setting, Severity severity, const std::string& harm) {
    return {.severity = severity,
            .owner = Owner::job,
            .subjects = {Subject::variable(setting.name)},
            .message = sformat("{} {}.", setting.describe(), harm),
            .fix = how_to_withdraw(setting),
            .cures = withdrawal_of(setting)};
}

/// The same where another value was plainly meant.
inline Finding finding_on(const Setting& setting, Severity severity, const std::string& harm,
                          const std::string& meant) {
    Finding finding = finding_on(setting, severity, harm);
    if (meant.empty()) return finding;
    finding.fix = sformat("write it as {}, or {}", meant, finding.fix);
    finding.cures.insert(finding.cures.begin(), {.set = {{setting.name, meant}}});
    return finding;
}

/// "1" or "0" for a word that means on or off; otherwise empty.
inline std::string switch_meant(const std::string& value) {
    const Strings bare = words(lower(value), " \t\r\"'");
    if (bare.size() != 1) return "";
    if (is_one_of(bare.front(), {"1", "true", "yes", "on", "y", "t", "enable", "enabled"})) return "1";
    return is_one_of(bare.front(), {"0", "false", "no", "off", "n", "f", "disable", "disabled"}) ? "0" : "";
}

} // namespace preflight
