#include "engine/blind_spots.h"
#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_missing {

Outcome run(const Input& in) {
    const std::size_t present = gpus_present(in.facts);
    const auto wanted = static_cast<std::size_t>(in.profile.gpu_count.value_or(1));
    if (present >= wanted) return passed();
    if (!in.profile.gpu_count && foreign_gpus(in.facts)) return not_applicable("the GPUs are AMD's");
    if (!in.profile.gpu_count)
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::gpu_count)},
                       .message = "This machine has no NVIDIA GPU, so NCCL cannot run on it.",
                       .fix = "run the job on a GPU node"};
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::gpu_count)},
        .affects = {Subject::of(Aspect::fabric)},
        .message = sformat("The node has {} and profile {} demands {}. A job that counts on them will not start.",
                           counted(present, "GPU"), in.profile.name, wanted),
        .evidence = present > 0
                        ? Strings{"on the PCI bus: " + join(mapped(in.facts.devices->gpus, &PciDevice::address))}
                        : Strings(),
        .fix = present > 0 ? "power-cycle the node; if the GPU stays away, have it reseated or replaced"
                           : "run on a node that has these GPUs, or choose the profile that fits this one"};
}

const Registration registration({
    .id = "gpu.missing",
    .summary = "The node has fewer GPUs than the profile, or none",
    .explanation = "GPUs are counted on the PCI bus, so a container that is granted two of eight still passes. With "
                   "a profile that gives no count, a node without any GPU is taken for a job in the wrong place, not "
                   "for a broken node.",
    .scope = Scope::node,
    .needs = need::gpus,
    .traits = {Aspect::gpu_count},
    .run = run,
});

} // namespace preflight::gpu_missing
