#include "binding/shortage.h"
#include "engine/check.h"

namespace preflight::binding_too_many_ranks {

/// The GPUs that all of the node's ranks share; nothing if this process sees only its own.
std::optional<std::int64_t> shared_gpus(const Input& in) {
    const Shape& shape = in.plan.shape;
    const auto visible = std::ssize(in.plan.gpus->visible);
    const bool starts_ranks = !in.facts.job.launch.empty() || !shape.local_rank;
    const bool given_its_own =
        shape.gpus_bound_to_task || (visible == 1 && in.setting("CUDA_VISIBLE_DEVICES") != nullptr);
    if (starts_ranks || !given_its_own || in.setting("LOCAL_WORLD_SIZE") != nullptr) return visible;
    return parse_integer(in.plan.settings.text("SLURM_GPUS_ON_NODE"));
}

Outcome run(const Input& in) {
    const Shape& shape = in.plan.shape;
    if (!shape.local_ranks) return not_applicable("nothing says how many ranks the node gets");
    const GpuPlan& gpus = *in.plan.gpus;
    if (gpus.visible.empty()) return not_applicable("no GPU is visible");
    if (in.plan.lets_ranks_share_gpu()) return passed();
    // torchrun --virtual-local-rank shows each worker one GPU, and calls every worker 0.
    if (shape.local_rank && shape.local_rank->value == 0 && gpus.visible.size() == 1 && gpus.granted.size() > 1 &&
        in.setting("LOCAL_WORLD_SIZE") != nullptr)
        return passed();
    const std::optional<Count> copies = shape.gpus_bound_to_task ? std::nullopt : shape.launchers;
    const std::int64_t ranks = std::int64_t{shape.local_ranks->value} * (copies ? copies->value : 1);
    const std::optional<std::int64_t> available = shared_gpus(in);
    if (!available || ranks <= *available) return passed();

    Subjects affects = {Subject::of(Aspect::local_ranks), Subject::of(Aspect::gpu_count)};
    if (gpus.rejected_entry) affects.push_back(Subject::variable("CUDA_VISIBLE_DEVICES"));
    Strings evidence = {shape.local_ranks->origin.text};
    if (copies)
        evidence.push_back(sformat("the launcher is started {} times here: {}", copies->value, copies->origin.text));
    if (const Setting* list = in.setting("CUDA_VISIBLE_DEVICES")) evidence.push_back(list->describe());
    if (const ContainerSpec* spec = container_of(in.facts.job); spec != nullptr && spec->gpus.count)
        evidence.push_back(sformat("{} gets {}{}", spec->name, counted(*spec->gpus.count, "GPU"),
                                   spec->gpus.place.empty() ? "" : " at " + spec->gpus.place));
    if (gpus.rejected_entry) evidence.push_back(sformat("CUDA stops reading that list at '{}'", *gpus.rejected_entry));
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::job,
        .subjects = {subject_of_shortage(in, ranks, Subject::of(Aspect::local_ranks))},
        .affects = affects,
        .message = sformat("{} ranks will start on this node with {} for them. The job will stop with \"invalid device "
                           "ordinal\" or \"Duplicate GPU detected\".",
                           ranks, counted(static_cast<std::uint64_t>(*available), "GPU")),
        .evidence = evidence,
        .fix = copies ? "start one launcher on each node, as with srun --ntasks-per-node=1"
                      : sformat("start at most {} here, or give the job more GPUs",
                                counted(static_cast<std::uint64_t>(*available), "rank"))};
}

const Registration registration({
    .id = "binding.too-many-ranks",
    .summary = "The node gets more ranks than it has GPUs for them",
    .explanation = "NCCL refuses two ranks on one GPU. The count comes from the options, COMMAND and the launcher's "
                   "variables; several copies of torchrun under srun multiply it. A task that its launcher has bound "
                   "to its own GPU rightly sees only that one.",
    .scope = Scope::pod,
    .needs = need::gpus + need::variables,
    .caused_by = {"gpu.lost", "gpu.missing", "gpu.driver-unavailable", "gpu.mig-enabled"},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_too_many_ranks
