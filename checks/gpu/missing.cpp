#include <bit>

#include "engine/blind_spots.h"
#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_missing {

constexpr const char* power_cycle = "power-cycle the node; if the GPU stays away, have it reseated or replaced";

Strings bus_evidence(const Input& in) {
    const std::vector<PciDevice>& gpus = in.facts.devices->gpus;
    return gpus.empty() ? Strings() : Strings{"on the PCI bus: " + join(mapped(gpus, &PciDevice::address))};
}

/// NVIDIA's boards hold 2, 4 or 8 GPUs. A virtual machine may get any number of them, but then without the switches.
Outcome judge_board(const Input& in) {
    if (in.profile.usual_nvlinks.value_or(0) == 0) return passed();
    const Devices& devices = *in.facts.devices;
    const std::size_t present =
        count_of(devices.gpus, [&](const PciDevice& gpu) { return gpu.device_id == devices.gpus.front().device_id; });
    if (present == 0 || std::has_single_bit(present)) return passed();
    if (devices.nvswitches == 0 && in.facts.system->platform.virtual_machine) return passed();
    const std::size_t whole = std::bit_ceil(std::max<std::size_t>(present, devices.nvswitches > 0 ? 8 : 0));
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::gpu_count)},
                   .message = sformat("The node has {} on a board that is built with {}, so it has probably lost {}.",
                                      counted(present, "GPU"), whole, whole - present == 1 ? "one" : "some"),
                   .evidence = bus_evidence(in),
                   .fix = power_cycle};
}

Outcome run(const Input& in) {
    const std::size_t present = gpus_present(in.facts);
    const auto wanted = static_cast<std::size_t>(in.profile.gpu_count.value_or(1));
    if (present >= wanted) return in.profile.gpu_count ? passed() : judge_board(in);
    if (!in.profile.gpu_count && foreign_gpus(in.facts)) return not_applicable("the GPUs are AMD's");
    if (!in.profile.gpu_count)
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::gpu_count)},
                       .message = "This machine has no NVIDIA GPU, so NCCL cannot run on it.",
                       .fix = "run the job on a GPU node"};
    return Finding{.severity = Severity::fail,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::gpu_count)},
                   .affects = {Subject::of(Aspect::fabric)},
                   .message =
                       sformat("The node has {} and profile {} demands {}. A job that counts on them will not start.",
                               counted(present, "GPU"), in.profile.name, wanted),
                   .evidence = bus_evidence(in),
                   .fix = present > 0 ? power_cycle
                                      : "run on a node that has these GPUs, or choose the profile that fits this one",
                   .action = present > 0 ? Action::reboot : Action::service};
}

const Registration registration({
    .id = "gpu.missing",
    .summary = "The node has fewer GPUs than the profile or its board, or none",
    .explanation = "GPUs are counted on the PCI bus, so a container that is granted two of eight still passes. With "
                   "a profile that gives no count, a node without any GPU is taken for a job in the wrong place, not "
                   "for a broken node; and an HGX board or a GB200 tray with 3, 5, 6 or 7 GPUs gets a warning.",
    .scope = Scope::node,
    .needs = need::gpus,
    .may_read = need::system,
    .traits = {Aspect::gpu_count},
    .action = Action::reboot,
    .run = run,
});

} // namespace preflight::gpu_missing
