#include "engine/check.h"
#include "gpu/gpus.h"
#include "nccl/libraries.h"

namespace preflight::nccl_wrong_libcuda {

Outcome run(const Input& in) {
    constexpr int stub_library = 34;
    const std::string& path = (*in.plan.libraries)->cuda_driver;
    if (path.empty()) return not_applicable("no libcuda was found");
    // The driver's answer is about the library that was probed, and not about one that a cure would put in its place.
    const bool probed = in.facts.cuda.known() && in.facts.cuda->library.path == path;
    const int error = probed ? start_error_of(in.facts.cuda->library) : 0;
    const bool stub = error == stub_library || has_text(path, "/stubs/");
    const bool unfit =
        is_cuda_mismatch(error) && in.facts.nvml->library.started() &&
        (has_text(path, "/compat") || contains(words((*in.plan.libraries)->ld_library_path, ":"), parent_path(path)));
    if (!stub && !unfit) return passed();
    return Finding{.severity = Severity::fail,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::driver)},
                   .affects = {Subject::of(Aspect::nccl)},
                   .message = sformat("The job will load {}, which {}, so CUDA cannot start.", path,
                                      stub ? "is a stub" : "does not fit this driver"),
                   .evidence = error != 0 ? Strings{in.facts.cuda->library.trouble()} : Strings(),
                   .fix = sformat("take {} off the library path", parent_path(path)),
                   .cures = other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.wrong-libcuda",
    .summary = "The job loads a stub or an unfit libcuda",
    .explanation = "The toolkit's stubs folder is for linking only. The libraries in its compat folder fit only some "
                   "drivers and GPUs. Either one on LD_LIBRARY_PATH hides the driver's own.",
    .needs = need::libraries + need::gpus,
    .rests_on = RestsOn::both_libraries,
    .run = run,
});

} // namespace preflight::nccl_wrong_libcuda
