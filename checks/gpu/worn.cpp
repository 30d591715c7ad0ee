#include "baseline.h"
#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_worn {

Outcome run(const Input& in) {
    const std::vector<const Counter*> counters = counters_with_ceiling(in, Aspect::wear);
    if (counters.empty()) return not_applicable("the profile sets no ceiling on wear");
    std::vector<Finding> findings;
    for (const Counter* counter : counters) {
        const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) {
            const std::uint64_t count = *counter->of_gpu(gpu.nvml());
            return is_above_ceiling(in, *counter, count) ? counted(count, counter->noun) : "";
        });
        if (affected.empty()) continue;
        findings.push_back({.severity = Severity::warn,
                            .owner = Owner::node,
                            .subjects = affected.subjects,
                            .message = sformat("{} counted {}. If that goes on, it may end a job.", affected.list(),
                                               ceiling_text(in, *counter)),
                            .evidence = affected.evidence,
                            .fix = std::string(counter->fix)});
    }
    return findings;
}

const Registration registration({
    .id = "gpu.worn",
    .summary = "A GPU has more remapped rows or PCIe replays than the profile allows",
    .explanation = "A few of each are normal. No built-in profile has ceilings; `profile learn` sets them well above "
                   "what the site's nodes have. `fleet` also reports under this id a counter that grows between two "
                   "snapshots of a node.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.remap-failed"},
    .traits = {Aspect::wear},
    .run = run,
});

} // namespace preflight::gpu_worn
