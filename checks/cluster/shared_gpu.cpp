#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_shared_gpu {

Outcome run(const Input& in) {
    if (in.cluster == nullptr) return without_cluster();
    if (in.cluster->gpu_claims.empty()) return passed();
    Finding finding{.severity = Severity::fail,
                    .fix =
                        "give each rank of a node its own GPU: check CUDA_VISIBLE_DEVICES and the launcher's binding"};
    for (const auto& [gpu, ranks] : in.cluster->gpu_claims) {
        finding.nodes.push_back(split(gpu, ":").front());
        if (finding.evidence.size() < most_evidence)
            finding.evidence.push_back(sformat("{} is taken by {}", gpu, prose_list(ranks)));
    }
    finding.message = sformat("{} will take the same GPU. NCCL will stop with \"Duplicate GPU detected\".",
                              prose_list(in.cluster->gpu_claims.begin()->second));
    return finding;
}

const Registration registration({
    .id = "cluster.shared-gpu",
    .summary = "Two ranks will take the same GPU",
    .explanation = "Each rank's GPU is compared by UUID, because with device confinement every task rightly calls "
                   "its own GPU 0. A rank is taken to use its only visible GPU, or else the one that its local rank "
                   "numbers.",
    .scope = Scope::node,
    .superseded_by = {"binding.too-many-ranks"},
    .run = run,
});

} // namespace preflight::cluster_shared_gpu
