#include "preconditions.h"

namespace preflight::binding_parallel_sizes {

Outcome run(const Input& in) {
    const ParallelSizes& sizes = in.facts.job.parallel;
    if (!in.plan.shape.world_size && !in.plan.shape.nodes) return not_applicable("nothing gives the job's ranks");
    const std::int64_t ranks = in.plan.total_ranks();
    const std::int64_t product = ranks_of(sizes);
    if (ranks == 0 || (sizes.contains("dp") ? product == ranks : ranks % product == 0)) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::job_shape)},
                   .message = sformat("The sizes in --parallel multiply to {}, and the job has {}. A framework would "
                                      "refuse that, and the count of communicators may be wrong.",
                                      product, counted(ranks, "rank")),
                   .fix = "make tp x cp x dp x pp equal the job's ranks"};
}

const Registration registration({
    .id = "binding.parallel-sizes",
    .summary = "The sizes in --parallel do not fit the job's ranks",
    .explanation =
        "tp, cp, dp and pp multiply to the ranks, and ep adds none. Without dp, the others must divide them.",
    .may_read = need::gpus,
    .applies = {unless([](const Input& in) { return in.facts.job.parallel.empty(); }, "no --parallel was given")},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_parallel_sizes
