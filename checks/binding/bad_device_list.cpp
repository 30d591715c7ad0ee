#include "binding/shortage.h"
#include "engine/check.h"
#include "preconditions.h"

namespace preflight::binding_bad_device_list {

Outcome run(const Input& in) {
    const Setting* list = in.setting("CUDA_VISIBLE_DEVICES");
    const GpuPlan& gpus = *in.plan.gpus;
    if (gpus.repeated_entry)
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = {Subject::variable("CUDA_VISIBLE_DEVICES")},
                       .message = sformat(
                           "{} names GPU {} twice. CUDA rejects such a list, and NCCL cannot put two ranks on one GPU.",
                           list->describe(), *gpus.repeated_entry),
                       .fix = "name each GPU once"};
    if (!gpus.rejected_entry || gpus.visible.empty()) return passed();
    const bool enough = in.plan.shape.local_ranks && !in.plan.shape.rank_for_each_gpu;
    return Finding{.severity = enough ? Severity::info : Severity::warn,
                   .owner = Owner::job,
                   .subjects = {subject_of_rejected_entry(in)},
                   .message =
                       sformat("CUDA stops reading {} at '{}', which is none of this job's {}, so {} will be visible.",
                               list->describe(), *gpus.rejected_entry, counted(gpus.granted.size(), "GPU"),
                               counted(gpus.visible.size(), "GPU")),
                   .fix = "number the GPUs from 0 as this process sees them, or give their UUIDs"};
}

const Registration registration({
    .id = "binding.bad-device-list",
    .summary = "CUDA_VISIBLE_DEVICES repeats a GPU or names one that is not there",
    .explanation = "CUDA rejects a list that names a GPU twice. At an entry that it does not know it stops reading, "
                   "without a word.",
    .needs = need::gpus,
    .applies = {is_set("CUDA_VISIBLE_DEVICES")},
    .caused_by = {"gpu.lost", "gpu.missing", "gpu.driver-unavailable", "binding.too-many-ranks"},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_bad_device_list
