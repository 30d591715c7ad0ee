#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_adapters {

Outcome run(const Input& in) {
    const char* fix = "check the odd node's adapters and cables, or leave it out";
    return judge_differences(in, {{"adapter_count", "the number of rails", Severity::warn, Owner::node,
                                   "The job will be slow, and may fail if the rails are separate networks.", fix},
                                  {"adapter_rate", "the rate of the rails", Severity::warn, Owner::node,
                                   "The job will run at the speed of the slowest.", fix}});
}

const Registration registration({
    .id = "cluster.different-adapters",
    .summary = "The nodes differ in the number or the rate of their rails",
    .explanation = "A collective runs at the speed of the slowest node, and rails pair up by their order.",
    .scope = Scope::node,
    .superseded_by = {"rdma"},
    .run = run,
});

} // namespace preflight::cluster_different_adapters
