#include "engine/check.h"

namespace preflight::gpu_not_started {

Outcome run(const Input& in) {
    if (!in.facts.in_prolog) return not_applicable("only a prolog is sure to be shown every GPU");
    const Strings& driven = *in.facts.devices->driven_gpus;
    if (driven.empty()) return not_applicable("the NVIDIA driver has no GPU");
    const Nvml& nvml = *in.facts.nvml;
    if (!nvml.library.started()) throw Unknown{"NVML did not start"};
    if (nvml.gpus.size() >= driven.size()) return passed();
    if (in.facts.system->platform.container != Container::none || *in.facts.devices->gpus_withheld)
        throw Unknown{"this process is confined to some of the GPUs"};

    const Strings unlisted = filtered(driven, [&](const std::string& address) {
        return !any(nvml.gpus, [&](const Gpu& gpu) { return gpu.pci == address; });
    });
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::gpu_count)},
        .affects = {Subject::of(Aspect::driver), Subject::of(Aspect::fabric), Subject::every(Subject::Kind::nvlinks)},
        .message =
            sformat("The driver has started {} of the {} on the PCI bus. A job that counts on them will not start.",
                    nvml.gpus.size(), counted(driven.size(), "GPU")),
        .evidence = {"NVML does not list " + prose_list(unlisted)},
        .fix = "look for RmInitAdapter in the kernel log and power-cycle the node; if the GPU stays away, have it "
               "reseated or replaced"};
}

const Registration registration({
    .id = "gpu.not-started",
    .summary = "A GPU is on the PCI bus, but the driver failed to start it",
    .explanation = "Such a GPU is bound to the nvidia driver and missing from NVML. A job that is confined to some "
                   "GPUs sees the same, so only a prolog judges this, and not from inside a container. A GPU that is "
                   "given to a guest, or that the driver was told to exclude, is no fault.",
    .scope = Scope::node,
    .needs = need::gpus + need::system,
    .action = Action::reboot,
    .run = run,
});

} // namespace preflight::gpu_not_started
