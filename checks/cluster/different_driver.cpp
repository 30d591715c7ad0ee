#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_driver {

Outcome run(const Input& in) {
    return judge_differences(in, {{.trait = Aspect::driver,
                                   .what = "the driver",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = "NCCL may use different features on them.",
                                   .fix = "install the same driver on every node"}});
}

const Registration registration({
    .id = "cluster.different-driver",
    .summary = "The nodes run different NVIDIA drivers",
    .explanation = "That usually works, but the driver decides whether NCCL uses cuMem and NVLS, and an odd node has "
                   "often missed other updates too.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"gpu.unexpected-driver"},
    .traits = {Aspect::driver, Aspect::kernel},
    .run = run,
});

} // namespace preflight::cluster_different_driver
