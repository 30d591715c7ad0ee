#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_rank_counts {

Outcome run(const Input& in) {
    return judge_differences(in, {{.trait = Aspect::local_ranks,
                                   .what = "their number of ranks",
                                   .severity = Severity::warn,
                                   .owner = Owner::job,
                                   .harm = "NCCL will be slower, and the program may assume otherwise.",
                                   .fix = "ask for a number on each node, as with --ntasks-per-node"}});
}

const Registration registration({
    .id = "cluster.different-rank-counts",
    .summary = "The nodes get different numbers of ranks",
    .explanation = "NCCL allows it, but is slower, and many programs assume equal nodes.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .traits = {Aspect::local_ranks},
    .run = run,
});

} // namespace preflight::cluster_different_rank_counts
