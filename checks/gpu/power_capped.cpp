#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_power_capped {

Outcome run(const Input& in) {
    if (!in.profile.power_limit) return not_applicable("the profile pins no power limit");
    std::int64_t lowest = *in.profile.power_limit;
    const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) {
        const std::int64_t watts = *gpu.nvml().power_limit;
        lowest = std::min(lowest, watts);
        return watts < *in.profile.power_limit ? sformat("{} W", watts) : "";
    });
    if (affected.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = affected.subjects,
                   .message =
                       sformat("{} may draw only {} W, and profile {} has {} W. Under load every collective will "
                               "wait for {}.",
                               affected.list(), lowest, in.profile.name, *in.profile.power_limit, affected.pronoun()),
                   .evidence = affected.evidence,
                   .fix = sformat("run nvidia-smi -pl {}; if the limit stays, check the BMC's power policy",
                                  *in.profile.power_limit)};
}

const Registration registration({
    .id = "gpu.power-capped",
    .summary = "A GPU's power limit is below the profile's",
    .explanation = "This is the limit that is enforced, whether nvidia-smi or the BMC has set it. No built-in profile "
                   "has one, since sites cap their GPUs on purpose; `profile learn` takes the site's.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.wrong-model"},
    .traits = {Aspect::power_limit},
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::gpu_power_capped
