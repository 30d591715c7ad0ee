#include "binding/shortage.h"
#include "engine/check.h"

namespace preflight::binding_local_rank {

Outcome run(const Input& in) {
    const std::optional<Count>& rank = in.plan.shape.local_rank;
    if (!rank || rank->origin.name != "LOCAL_RANK") return not_applicable("this process has no LOCAL_RANK");
    const std::size_t visible = in.plan.gpus->visible.size();
    if (visible == 0 || static_cast<std::size_t>(rank->value) < visible) return passed();
    const bool bound = in.plan.shape.gpus_bound_to_task;
    const Setting* list = in.setting("CUDA_VISIBLE_DEVICES");
    return Finding{.severity = bound ? Severity::warn : Severity::fail,
                   .owner = Owner::job,
                   .subjects = {subject_of_shortage(in, rank->value + 1, Subject::of(Aspect::local_ranks))},
                   .message =
                       sformat("This process has {} and sees {}, so {} will fail with "
                               "\"invalid device ordinal\".",
                               rank->origin.text, counted(visible, "GPU"),
                               bound ? "if it selects its GPU by that number, it" : "selecting its GPU by that number"),
                   .evidence = list != nullptr ? Strings{list->describe()} : Strings(),
                   .fix = bound ? "use --gpu-bind=none, or have the program use GPU 0"
                                : "make one GPU visible for each rank of the node, or start fewer ranks"};
}

const Registration registration({
    .id = "binding.local-rank",
    .summary = "LOCAL_RANK points past the GPUs that this rank can see",
    .explanation = "Most programs pass LOCAL_RANK to cudaSetDevice. Where Slurm binds each task to its own GPU, that "
                   "GPU is number 0 for every task.",
    .needs = need::gpus,
    .caused_by = {"gpu.lost", "gpu.missing", "binding.too-many-ranks"},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_local_rank
