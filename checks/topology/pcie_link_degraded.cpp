#include "engine/check.h"
#include "gpu/models.h"
#include "rdma/ports.h"

namespace preflight::topology_pcie_link_degraded {

std::string shortfall(const PciLink& link, bool judge_speed) {
    if (link.width > 0 && link.width < link.best_width) return sformat("x{} of x{}", link.width, link.best_width);
    return judge_speed && link.speed > 0 && link.speed < link.best_speed
               ? sformat("{} of {} GT/s", link.speed, link.best_speed)
               : "";
}

/// A guest cannot see the slot, and clouds put some GPUs in one of half their width. Then none of them is wider.
PciDevice allowing_for_hidden_slot(PciDevice gpu, const Input& in) {
    if (gpu.links.empty() || !in.facts.system.known() || !in.facts.system->platform.virtual_machine) return gpu;
    PciLink& own = gpu.links.front();
    const bool another_is_wider = any(in.facts.devices->gpus, [&](const PciDevice& other) {
        return !other.links.empty() && other.links.front().width > own.width;
    });
    if (own.width == own.best_width / 2 && !another_is_wider) own.best_width = own.width;
    return gpu;
}

Outcome run(const Input& in) {
    constexpr int lowest_working_state = 2;
    Subjects subjects;
    Strings devices;
    Strings evidence;
    bool looked = false;
    std::string without_speed;
    const auto judge_links = [&](const Subject& subject, const std::string& name, const PciDevice& pci,
                                 bool judge_speed) {
        judge_speed = judge_speed && !in.facts.system->platform.virtual_machine;
        for (const PciLink& link : pci.links) {
            if (judge_speed && link.width > 0 && std::min(link.speed, link.best_speed) <= 0)
                without_speed = link.address;
            looked |= link.width > 0 && link.best_width > 0;
            const std::string text = shortfall(link, judge_speed);
            if (text.empty()) continue;
            add_once(subjects, subject);
            add_once(devices, name);
            add_once(evidence, sformat("{} runs at {}", link.address, text));
        }
    };
    for (const JobGpu& gpu : in.plan.gpus->used) {
        if (gpu.pci == nullptr) continue;
        looked |= is_grace_superchip(*gpu.pci);
        const bool working =
            in.assume(attempt([&] { return *gpu.nvml().performance_state; }), INT32_MAX) <= lowest_working_state;
        if (!is_grace_superchip(*gpu.pci))
            judge_links(Subject::gpu(gpu.index), gpu.label(), allowing_for_hidden_slot(*gpu.pci, in), working);
    }
    const bool gpu_affected = !devices.empty();
    if (in.assume(attempt([&] { return !why_ports_do_not_matter(in); }), false))
        for (const Port& port : active_rails(in))
            if (port.adapter->pci) judge_links(Subject::port(port.name()), port.label(), *port.adapter->pci, true);
    if (!looked) throw Unknown{"sysfs shows no PCIe link"};
    if (devices.empty() && !without_speed.empty())
        throw Unknown{"sysfs shows no speed for the link of " + without_speed};
    if (devices.empty()) return passed();
    return Finding{.severity = gpu_affected ? Severity::warn : in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects,
                   .message =
                       sformat("The PCIe link of {} is degraded, so the other ranks will wait for its transfers.",
                               prose_list(devices)),
                   .evidence = evidence,
                   .fix = "power-cycle the node; if the link stays so, have the card or its riser reseated"};
}

const Registration registration({
    .id = "topology.pcie-link-degraded",
    .summary = "A PCIe link of a GPU or a rail has trained below what both of its ends can do",
    .explanation = "A narrow slot is no fault, and a virtual machine whose GPUs all have half their width is taken to "
                   "have such slots. An idle GPU lowers its speed to save power, so speed counts only in a "
                   "working power state. Grace GPUs use their link only for control.",
    .scope = Scope::node,
    .needs = need::rails,
    .caused_by = {"gpu.lost"},
    .lessens_hardware = true,
    .action = Action::reboot,
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::topology_pcie_link_degraded
