#include "engine/check.h"
#include "gpu/nvml_errors.h"

namespace preflight::gpu_query_refused {

Outcome run(const Input& in) {
    const Nvml& nvml = *in.facts.nvml;
    if (!nvml.library.started()) throw Unknown{"NVML did not start"};
    Subjects subjects;
    Strings evidence;
    bool only_denied = true;
    for (const Gpu& gpu : nvml.gpus) {
        std::vector<VendorError> refusals = in.assume(gpu.refused_calls, {});
        if (gpu.error && is_denied(*gpu.error)) refusals.push_back(*gpu.error);
        const VendorError* met =
            first(refusals, [&](const VendorError& error) { return !job_escapes(gpu, error, in); });
        if (met == nullptr) continue;
        only_denied &= is_denied(*met);
        subjects.push_back(Subject::gpu(gpu.index));
        evidence.push_back(sformat("GPU {}: {}", gpu.index, met->describe()));
    }
    if (subjects.empty()) return passed();
    const bool may_do_without_nccl = in.plan.shape.one_node() && in.plan.local_ranks() == 1;
    return Finding{.severity = may_do_without_nccl ? Severity::warn : Severity::fail,
                   .owner = Owner::job,
                   .subjects = subjects,
                   .message = sformat(
                       "NVML refuses a call that NCCL makes for {}. {} will stop with \"unhandled system error\" "
                       "at its first communicator.",
                       counted(subjects.size(), "GPU"), may_do_without_nccl ? "If the job uses NCCL, that" : "NCCL"),
                   .evidence = evidence,
                   .fix = only_denied ? "give the job access to every GPU that nvidia-smi lists for it"
                                      : "run where the driver answers this call, as a current one does for whole GPUs"};
}

const Registration registration({
    .id = "gpu.query-refused",
    .summary = "NVML does not offer or allow a call that NCCL needs",
    .explanation = "NCCL asks NVML for each GPU's handle and compute capability, and for P2P between each pair. It "
                   "stops on any error, also \"not supported\" and \"insufficient permissions\". From 2.32.3 it asks "
                   "only about the GPUs that CUDA shows. The GPUs may be sound, so this never drains a node.",
    .needs = need::gpus,
    .may_read = need::variables,
    .caused_by = {"gpu.lost"},
    .run = run,
});

} // namespace preflight::gpu_query_refused
