#include "binding/shortage.h"
#include "engine/check.h"
#include "platform.h"

namespace preflight::binding_no_gpu {

Outcome run(const Input& in) {
    const GpuPlan& gpus = *in.plan.gpus;
    if (!gpus.visible.empty() || gpus.repeated_entry) return passed();
    if (const Setting* list = in.setting("CUDA_VISIBLE_DEVICES"); list != nullptr && !gpus.granted.empty())
        return Finding{
            .severity = Severity::fail,
            .owner = Owner::job,
            .subjects = {subject_of_rejected_entry(in)},
            .message = sformat("{} hides all {}, so CUDA will find no device.", list->describe(),
                               counted(gpus.granted.size(), "GPU")),
            .fix = sformat("list the job's GPUs in it, by UUID or by a number from 0 to {}", gpus.granted.size() - 1)};
    return Finding{.severity = Severity::fail,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::gpu_count)},
                   .message = "This process was granted none of the node's GPUs, so CUDA will find no device.",
                   .fix = worded_for_platform(in, {"request nvidia.com/gpu in this container's resources.limits",
                                                   "start the container with --gpus all",
                                                   "ask for GPUs with --gpus-per-node", "get access to /dev/nvidia*"})};
}

const Registration registration({
    .id = "binding.no-gpu",
    .summary = "The job can see no GPU",
    .explanation = "The node has GPUs, but the scheduler or the container granted none, or CUDA_VISIBLE_DEVICES "
                   "hides them all.",
    .scope = Scope::pod,
    .needs = need::gpus,
    .caused_by = {"gpu.lost", "gpu.missing", "gpu.driver-unavailable", "gpu.driver-mismatch", "gpu.mig-enabled"},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_no_gpu
