#include "env/neighbours.h"

namespace preflight::env_few_channels {

/// The most channels that the variable leaves; none if NCCL takes it for unset.
std::optional<std::int64_t> channels_left(const Setting& setting) {
    constexpr std::int64_t unset = -2;
    if (!setting.number || *setting.number == unset) return std::nullopt;
    if (setting.name == "NCCL_MAX_CTAS" && *setting.number <= 0) return std::nullopt;
    return std::max<std::int64_t>(*setting.number, 1);
}

/// What the job loses; empty if it would hardly have used more.
std::string cost_of_limit(std::int64_t channels, const Input& in) {
    const std::vector<JobGpu>& gpus = in.plan.gpus->used;
    const auto rails = static_cast<std::int64_t>(
        in.plan.shape.spans_nodes() ? std::min(in.plan.network->used_ports().size(), gpus.size()) : 0);
    if (channels < rails)
        return sformat("A channel leaves the node by one rail, so collectives will use at most {} of its {}", channels,
                       rails);
    constexpr std::int64_t fewest_for_nvlink = 4; // NCCL's own choice there is 12 or more
    const auto is_linked = [](const JobGpu& gpu) { return any(*gpu.nvml().nvlinks, &NvLink::up); };
    if (channels < fewest_for_nvlink && gpus.size() > 1 && any(gpus, is_linked))
        return "Each channel is one block of GPU threads, so collectives will reach a fraction of NVLink's speed";
    return "";
}

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    const bool has_newer_name = in.setting("NCCL_MAX_NCHANNELS") != nullptr;
    for (const char* name : {has_newer_name ? "NCCL_MAX_NCHANNELS" : "NCCL_MAX_NRINGS", "NCCL_MAX_CTAS"}) {
        const Setting* setting = in.setting(name);
        if (setting == nullptr) continue;
        const std::optional<std::int64_t> channels = channels_left(*setting);
        const std::string cost = channels ? cost_of_limit(*channels, in) : "";
        if (cost.empty()) continue;
        findings.push_back(
            finding_on(*setting, Severity::warn, sformat("leaves NCCL {}. {}", counted(*channels, "channel"), cost)));
        findings.back().affects = {Subject::of(Aspect::bandwidth)};
    }
    return findings;
}

const Registration registration({
    .id = "env.few-channels",
    .summary = "A limit on channels leaves rails or NVLink mostly idle",
    .explanation = "NCCL_MAX_NCHANNELS and NCCL_MAX_CTAS trade speed for GPU time. They are reported only below the "
                   "number of the job's rails, or below four on NVLink, which is an estimate.",
    .needs = need::variables,
    .may_read = need::rails,
    .caused_by = {"env.misread-number"},
    .run = run,
});

} // namespace preflight::env_few_channels
