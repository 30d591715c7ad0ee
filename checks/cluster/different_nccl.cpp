#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_nccl {

Outcome run(const Input& in) {
    return judge_differences(in, {{.trait = Aspect::nccl,
                                   .what = "the NCCL release",
                                   .severity = Severity::fail,
                                   .owner = Owner::job,
                                   .harm = "NCCL will refuse to start, or hang.",
                                   .fix = "use the same environment or image on every node"}});
}

const Registration registration({
    .id = "cluster.different-nccl",
    .summary = "The nodes load different NCCL releases",
    .explanation = "From 2.23.4 NCCL refuses such a job. Earlier releases may hang.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .traits = {Aspect::nccl},
    .run = run,
});

} // namespace preflight::cluster_different_nccl
