#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_driver_mismatch {

Outcome run(const Input& in) {
    constexpr int nvml_mismatch = 18;
    const VendorLibrary& nvml = in.facts.nvml->library;
    const VendorLibrary& cuda = in.facts.cuda->library;
    if (!nvml.loaded() && !cuda.loaded()) return not_applicable("the driver's libraries are not there");
    Strings evidence;
    if (start_error_of(nvml) == nvml_mismatch) evidence.push_back(nvml.trouble());
    if (is_cuda_mismatch(start_error_of(cuda))) evidence.push_back(cuda.trouble());
    if (evidence.empty()) return passed();
    if (in.facts.devices.known()) evidence.push_back("the kernel module is " + in.facts.devices->kernel_driver);
    return Finding{.severity = Severity::fail,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::driver)},
                   .affects = {Subject::of(Aspect::gpu_count)},
                   .message = "The driver's libraries do not match its running kernel module, so CUDA cannot start.",
                   .evidence = evidence,
                   .fix = "reboot the node or reload the module, and keep automatic upgrades away from the driver"};
}

const Registration registration({
    .id = "gpu.driver-mismatch",
    .summary = "The driver's libraries and its kernel module differ",
    .explanation = "This is what an upgrade leaves until the next reboot: NVML returns error 18 and CUDA 803 or 804.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"nccl.wrong-libcuda"},
    .action = Action::reboot,
    .run = run,
});

} // namespace preflight::gpu_driver_mismatch
