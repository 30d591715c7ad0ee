#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_mtu {

Outcome run(const Input& in) {
    const char* harm = "That costs speed, and large packets may be lost.";
    const char* fix = "give every node and switch port the same MTU";
    return judge_differences(in, {{.trait = Aspect::ip_mtu,
                                   .what = "the bootstrap interface's MTU",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = harm,
                                   .fix = fix},
                                  {.trait = Aspect::rdma_mtu,
                                   .what = "the rails' MTU",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = harm,
                                   .fix = fix}});
}

const Registration registration({
    .id = "cluster.different-mtu",
    .summary = "The nodes differ in the MTU of their rails or their bootstrap interface",
    .explanation = "TCP and recent NCCL releases agree on the smaller one, but an odd node's switch port is often "
                   "misconfigured too.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"rdma.unequal-mtu"},
    .traits = {Aspect::ip_mtu, Aspect::rdma_mtu},
    .run = run,
});

} // namespace preflight::cluster_different_mtu
