#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_adapters {

Outcome run(const Input& in) {
    const char* fix = "check the odd node's adapters and cables, or leave it out";
    return judge_differences(in, {{.trait = Aspect::adapter_count,
                                   .what = "the number of rails",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = "The job will be slow, and may fail if the rails are separate networks.",
                                   .fix = fix},
                                  {.trait = Aspect::adapter_rate,
                                   .what = "the rate of the rails",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = "The job will run at the speed of the slowest.",
                                   .fix = fix}});
}

const Registration registration({
    .id = "cluster.different-adapters",
    .summary = "The nodes differ in the number or the rate of their rails",
    .explanation = "A collective runs at the speed of the slowest node, and rails pair up by their order.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"rdma"},
    .traits = {Aspect::adapter_count, Aspect::adapter_rate, Aspect::rails, Aspect::firmware},
    .run = run,
});

} // namespace preflight::cluster_different_adapters
