#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_cuda_too_new {

Outcome run(const Input& in) {
    const NcclLibrary* nccl = in.plan.nccl();
    const std::optional<Torch>& torch = in.facts.software->program.torch;
    const Version for_nccl = nccl != nullptr ? nccl->cuda.value_or(Version{}) : Version{};
    const Version for_torch = torch ? torch->cuda.value_or(Version{}) : Version{};
    if (std::max(for_nccl, for_torch) == Version{}) return not_applicable("no CUDA build is known");
    const Version driver = driver_api(in.facts);
    if (std::max(for_nccl, for_torch).major <= driver.major) return passed();
    const bool is_torch = for_torch.major > driver.major;
    return Finding{
        .severity = if_program_is_sure(in, Severity::fail),
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::nccl)},
        .message =
            sformat("{} was built for CUDA {} and the driver stops at CUDA {}. It will fail with \"CUDA driver "
                    "version is insufficient\".",
                    is_torch ? "torch" : "NCCL", (is_torch ? for_torch : for_nccl).major_minor(), driver.major_minor()),
        .evidence = library_evidence(in),
        .fix = sformat("install a build for CUDA {}, or have the driver upgraded", driver.major),
        .cures = other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.cuda-too-new",
    .summary = "NCCL or torch was built for a CUDA major that the driver lacks",
    .explanation = "A driver runs builds for its own and earlier CUDA majors. The version is that of the libcuda "
                   "which loads, so NVIDIA's forward-compatibility libraries count.",
    .needs = need::libraries,
    .may_read = need::gpus,
    .caused_by = {"nccl.wrong-libcuda"},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_cuda_too_new
