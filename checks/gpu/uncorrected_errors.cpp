#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_uncorrected_errors {

Outcome run(const Input& in) {
    const Affected affected = affected_gpus(in, [](const JobGpu& gpu) {
        const std::uint64_t errors = *gpu.nvml().uncorrected_errors;
        return errors > 0 ? counted(errors, "uncorrected error") : "";
    });
    if (affected.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = affected.subjects,
                   .message =
                       sformat("{} had uncorrected ECC errors since the last reset. Another one will end the job.",
                               affected.list()),
                   .evidence = affected.evidence,
                   .fix = "reset the GPU; if the errors return, have it replaced"};
}

const Registration registration({
    .id = "gpu.uncorrected-errors",
    .summary = "A GPU has had uncorrected ECC errors since its last reset",
    .explanation = "Corrected errors, and old ones whose memory has been replaced, are normal wear.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.remap-failed", "gpu.needs-reset"},
    .action = Action::reset_gpu,
    .run = run,
});

} // namespace preflight::gpu_uncorrected_errors
