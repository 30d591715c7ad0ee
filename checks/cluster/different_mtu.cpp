#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_mtu {

Outcome run(const Input& in) {
    const char* harm = "That costs speed, and large packets may be lost.";
    const char* fix = "give every node and switch port the same MTU";
    return judge_differences(in, {{"ip_mtu", "the bootstrap interface's MTU", Severity::warn, Owner::node, harm, fix},
                                  {"rdma_mtu", "the rails' MTU", Severity::warn, Owner::node, harm, fix}});
}

const Registration registration({
    .id = "cluster.different-mtu",
    .summary = "The nodes differ in the MTU of their rails or their bootstrap interface",
    .explanation = "TCP and recent NCCL releases agree on the smaller one, but an odd node's switch port is often "
                   "misconfigured too.",
    .scope = Scope::node,
    .superseded_by = {"rdma.unequal-mtu"},
    .run = run,
});

} // namespace preflight::cluster_different_mtu
