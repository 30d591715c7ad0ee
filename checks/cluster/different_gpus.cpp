#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_gpus {

Outcome run(const Input& in) {
    return judge_differences(in, {{"gpu_model", "the GPU model", Severity::warn, Owner::node,
                                   "The job will run at the speed of the slowest.", "run on like nodes"},
                                  {"gpu_count", "the number of GPUs", Severity::warn, Owner::node,
                                   "A node may have lost one.", "run on like nodes, or power-cycle the odd one"}});
}

const Registration registration({
    .id = "cluster.different-gpus",
    .summary = "The nodes differ in the model or the number of their GPUs",
    .explanation = "GPUs are counted on the PCI bus, so a node with fewer has probably lost one.",
    .scope = Scope::node,
    .superseded_by = {"gpu.missing", "gpu.wrong-model"},
    .run = run,
});

} // namespace preflight::cluster_different_gpus
