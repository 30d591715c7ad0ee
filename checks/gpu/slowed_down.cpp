#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_slowed_down {

Outcome run(const Input& in) {
    const Affected affected = affected_gpus(in, [](const JobGpu& gpu) {
        const Gpu& facts = gpu.nvml();
        if (facts.slowdowns->empty()) return std::string();
        return prose_list(*facts.slowdowns) +
               (facts.temperature.known() ? sformat(", at {} C", *facts.temperature) : "");
    });
    if (affected.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = affected.subjects,
                   .affects = {Subject::of(Aspect::bandwidth)},
                   .message = sformat("{} will run at a lowered clock, and every collective will wait for {}.",
                                      affected.list(), affected.pronoun()),
                   .evidence = affected.evidence,
                   .fix = "check the node's cooling and power supplies"};
}

const Registration registration({
    .id = "gpu.slowed-down",
    .summary = "A GPU is slowed by heat or by the power supply",
    .explanation = "Every collective waits for the slowest GPU. Reaching the software power cap under load is "
                   "normal, and raises nothing.",
    .scope = Scope::node,
    .needs = need::gpus,
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::gpu_slowed_down
