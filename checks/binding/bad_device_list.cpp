#include "engine/check.h"

namespace preflight::binding_bad_device_list {

Outcome run(const Input& in) {
    const Setting* list = in.setting("CUDA_VISIBLE_DEVICES");
    if (list == nullptr) return not_applicable("CUDA_VISIBLE_DEVICES is unset");
    const GpuPlan& gpus = *in.plan.gpus;
    if (gpus.repeated_entry)
        return Finding{
            Severity::fail,
            Owner::job,
            sformat("{} names GPU {} twice. CUDA rejects such a list, and NCCL cannot put two ranks on one GPU.",
                    list->describe(), *gpus.repeated_entry),
            {},
            "name each GPU once"};
    if (!gpus.rejected_entry || gpus.visible.empty()) return passed();
    const bool enough = in.plan.shape.local_ranks && in.plan.shape.rank_for_each_gpu.empty();
    return Finding{enough ? Severity::info : Severity::warn,
                   Owner::job,
                   sformat("CUDA stops reading {} at '{}', which is none of this job's {}, so {} will be visible.",
                           list->describe(), *gpus.rejected_entry, counted(gpus.granted.size(), "GPU"),
                           counted(gpus.visible.size(), "GPU")),
                   {},
                   "number the GPUs from 0 as this process sees them, or give their UUIDs"};
}

const Registration registration({
    .id = "binding.bad-device-list",
    .summary = "CUDA_VISIBLE_DEVICES repeats a GPU or names one that is not there",
    .explanation = "CUDA rejects a list that names a GPU twice. At an entry that it does not know it stops reading, "
                   "without a word.",
    .superseded_by = {"gpu", "binding.too-many-ranks"},
    .run = run,
});

} // namespace preflight::binding_bad_device_list
