#include "baseline.h"
#include "engine/check.h"

namespace preflight::gpu_unexpected_driver {

Outcome run(const Input& in) {
    if (in.profile.drivers.empty()) return not_applicable("the profile pins no driver");
    const std::string& driver = *in.facts.nvml->driver_version;
    if (is_pinned(driver, in.profile.drivers)) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::driver)},
                   .message =
                       sformat("The driver is {}, and {}. NCCL may use other features here than on the other nodes.",
                               driver, pinned_text(in, in.profile.drivers)),
                   .fix = "install the site's driver, or add this one to the profile's gpu.driver"};
}

const Registration registration({
    .id = "gpu.unexpected-driver",
    .summary = "The driver is not one that the profile pins",
    .explanation = "Such a node has usually missed an update, or has had one too early. No built-in profile pins a "
                   "driver; `profile learn` does.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.driver-mismatch"},
    .traits = {Aspect::driver},
    .run = run,
});

} // namespace preflight::gpu_unexpected_driver
