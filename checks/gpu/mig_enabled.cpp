#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_mig_enabled {

/// The job wanted whole GPUs, and gets one instance.
Finding whole_gpus_hidden(const Affected& split, const Input& in) {
    const bool too_few = in.plan.local_ranks() > std::ssize(in.plan.gpus->visible);
    const bool is_refused = in.plan.shape.spans_nodes() && !in.plan.behaviour.runs_on_mig;
    return {.severity = too_few || is_refused ? Severity::fail : Severity::warn,
            .owner = Owner::node,
            .subjects = split.subjects,
            .affects = {Subject::of(Aspect::gpu_count), Subject::of(Aspect::local_ranks)},
            .message = sformat("MIG is on for {}. CUDA will show the job only an instance, and none of the whole GPUs.",
                               split.list()),
            .fix = "list only whole GPUs in CUDA_VISIBLE_DEVICES, or turn MIG off with nvidia-smi -mig 0"};
}

Outcome run(const Input& in) {
    const bool wanted_more = !in.plan.shape.local_ranks && in.plan.gpus.known() && in.plan.gpus->narrowed_by_mig;
    if (in.plan.shape.one_node() && in.plan.local_ranks() == 1 && !wanted_more)
        return not_applicable("the job has one rank");
    const Affected affected =
        affected_gpus(in, [](const JobGpu& gpu) { return std::string(*gpu.nvml().mig ? "MIG is enabled" : ""); });
    if (in.plan.gpus->narrowed_by_mig) return whole_gpus_hidden(affected, in);
    if (affected.empty() && !in.plan.gpus->mig_instances) return passed();
    const bool supported = in.plan.behaviour.runs_on_mig;
    const bool several = in.plan.shape.spans_nodes() || (in.plan.shape.local_ranks && in.plan.local_ranks() > 1);
    Subjects affects = nvlinks_of(affected);
    append(affects, {Subject::of(Aspect::driver), Subject::of(Aspect::gpu_count)});
    return Finding{.severity = several && !supported ? Severity::fail : Severity::warn,
                   .owner = in.plan.gpus->mig_instances ? Owner::job : Owner::node,
                   .subjects =
                       affected.empty() ? Subjects{Subject::variable("CUDA_VISIBLE_DEVICES")} : affected.subjects,
                   .affects = affects,
                   .message = sformat("MIG is on for {}. {}", affected.empty() ? "the job's devices" : affected.list(),
                                      supported ? "NCCL will use neither NVLink nor P2P there."
                                                : "This NCCL cannot run ranks on MIG instances."),
                   .fix = "give the job whole GPUs, or turn MIG off with nvidia-smi -mig 0"};
}

const Registration registration({
    .id = "gpu.mig-enabled",
    .summary = "A GPU of the job is split by MIG",
    .explanation = "A GPU in MIG mode has no NVLink and no P2P. NCCL supports ranks on its instances only from "
                   "2.32.3, as an experiment. Once CUDA shows an instance, it hides every whole GPU.",
    .scope = Scope::pod,
    .needs = need::gpus,
    .run = run,
});

} // namespace preflight::gpu_mig_enabled
