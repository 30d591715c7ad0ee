#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_cannot_be_opened {

Outcome run(const Input& in) {
    // In Kubernetes the MPS server runs in another pod, so only its pipe can be seen.
    const bool mps = sees_mps_daemon(in.facts) || attempt([&] { return *in.facts.cuda->has_mps_pipe; }).value_or(false);
    const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) -> std::string {
        const Gpu& facts = gpu.nvml();
        if (*facts.compute_mode == ComputeMode::prohibited) return "its compute mode is prohibited";
        if (*facts.compute_mode == ComputeMode::shared || mps || facts.processes->empty()) return "";
        if (is_another_ranks(gpu, in.plan)) return "";
        return sformat("it is in exclusive mode, and process {} has it", facts.processes->front().pid);
    });
    if (affected.empty()) return passed();
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = affected.subjects,
        .message = sformat(
            "A rank cannot open {}. The job will stop with \"CUDA-capable device(s) is/are busy or unavailable\".",
            affected.list()),
        .evidence = affected.evidence,
        .fix = "end the other process, or run nvidia-smi --compute-mode=DEFAULT"};
}

const Registration registration({
    .id = "gpu.cannot-be-opened",
    .summary = "A GPU's compute mode will keep the job out",
    .explanation = "In exclusive-process mode a GPU admits one process, unless that process is the MPS server. In "
                   "prohibited mode it admits none.",
    .scope = Scope::pod,
    .needs = need::gpus,
    .may_read = need::daemons,
    .run = run,
});

} // namespace preflight::gpu_cannot_be_opened
