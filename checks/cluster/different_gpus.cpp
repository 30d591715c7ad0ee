#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_gpus {

Outcome run(const Input& in) {
    return judge_differences(in, {{.trait = Aspect::gpu_model,
                                   .what = "the GPU model",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = "The job will run at the speed of the slowest.",
                                   .fix = "run on like nodes"},
                                  {.trait = Aspect::gpu_count,
                                   .what = "the number of GPUs",
                                   .severity = Severity::warn,
                                   .owner = Owner::node,
                                   .harm = "A node may have lost one.",
                                   .fix = "run on like nodes, or power-cycle the odd one"}});
}

const Registration registration({
    .id = "cluster.different-gpus",
    .summary = "The nodes differ in the model or the number of their GPUs",
    .explanation = "GPUs are counted on the PCI bus, so a node with fewer has probably lost one.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"gpu.missing", "gpu.wrong-model"},
    .traits = {Aspect::gpu_model, Aspect::gpu_count, Aspect::vbios, Aspect::power_limit},
    .action = Action::none,
    .run = run,
});

} // namespace preflight::cluster_different_gpus
