// Each device, for `diff`.
#include "compare/snapshot_outline.h"

namespace preflight {
namespace {

void outline_gpu(Outline& outline, const Gpu& gpu) {
    const auto add = [&, device = sformat("GPU {}", gpu.index)](const char* name, const auto& read) {
        outline.add(name, read, device);
    };
    add("state", [&] { return gpu.error ? "lost" : "answers"; });
    if (gpu.error) return;
    add("model", [&] { return gpu.name; });
    add("VBIOS", [&] { return *gpu.vbios; });
    add("power limit", [&] { return sformat("{} W", *gpu.power_limit); });
    add("NVLinks up", [&] { return std::to_string(std::ranges::count(*gpu.nvlinks, true, &NvLink::up)); });
    add("NVLink fabric", [&] { return name_of(gpu.fabric->state); });
    add("slowdown", [&] { return gpu.slowdowns->empty() ? "none" : join(*gpu.slowdowns); });
    add("MIG", [&] { return on_or_off(*gpu.mig); });
    add("compute mode", [&] { return name_of(*gpu.compute_mode); });
    add("persistence", [&] { return on_or_off(*gpu.persistence); });
}

/// An idle GPU slows its link down, so there only the width tells.
void outline_pci(Outline& outline, const PciDevice& pci, const std::string& device, bool with_speed) {
    constexpr int widest = 32; // a device that has stopped answering reads as all ones
    if (!pci.links.empty() && pci.links.front().width <= widest) {
        const PciLink& link = pci.links.front();
        const std::string speed = with_speed ? sformat(" at {} GT/s", link.speed) : "";
        outline.add(
            {.name = "PCIe link", .device = device, .value = sformat("x{}{}", link.width, speed), .needs_both = true});
    }
    outline.add(
        "ACS", [&] { return on_or_off(!pci.redirecting_bridges->empty()); }, device);
    outline.add(
        "IOMMU translation", [&] { return on_or_off(*pci.translated); }, device);
}

void outline_adapter(Outline& outline, const Adapter& adapter) {
    outline.add({.name = "adapter", .device = adapter.name, .value = std::string("present")});
    outline.add(
        "firmware", [&] { return adapter.firmware; }, adapter.name);
    if (adapter.pci) outline_pci(outline, *adapter.pci, adapter.name, true);
    for (const AdapterPort& link : adapter.ports) {
        const Port port{.adapter = &adapter,
                        .link = {.number = link.number, .state = link.state, .link_layer = link.link_layer}};
        const auto add = [&](const char* name, const auto& read) { outline.add(name, read, port.label()); };
        add("port state", [&] { return name_of(link.state); });
        add("link layer", [&] { return port.kind(); });
        if (!port.active()) continue;
        add("rate", [&] { return sformat("{} Gb/s", link.rate); });
        if (link.link_layer != LinkLayer::ethernet) continue;
        add("PFC", [&] { return on_or_off(*link.pfc); });
        add("ECN", [&] { return on_or_off(*link.ecn); });
    }
}

void outline_bus(Outline& outline, const Devices& devices, bool same_host) {
    for (const PciDevice& gpu : devices.gpus) {
        if (same_host) outline.add({.name = "GPU", .device = gpu.address, .value = std::string("present")});
        // Between hosts, the order of the bus pairs them up.
        const std::string place = same_host ? gpu.address : sformat("GPU {}", &gpu - devices.gpus.data());
        outline_pci(outline, gpu, place, false);
    }
    for (const Adapter& adapter : devices.adapters) outline_adapter(outline, adapter);
}

/// Those of containers come and go under random names.
void outline_interfaces(Outline& outline, const Network& network) {
    for (const Interface& interface : filtered(network.interfaces, &Interface::physical)) {
        outline.add(
            "interface", [&] { return interface.running ? "up" : "down"; }, interface.name);
        outline.add(
            "MTU", [&] { return std::to_string(interface.mtu); }, interface.name);
    }
}

} // namespace

void outline_hardware(Outline& outline, const Facts& facts, bool same_host) {
    outline.topic(Section::hardware, "each GPU", [&] {
        for (const Gpu& gpu : facts.nvml->gpus) outline_gpu(outline, gpu);
        if (!facts.nvml->library.started()) throw Unknown{"NVML did not start"};
    });
    outline.topic(Section::hardware, "PCI devices", [&] { outline_bus(outline, *facts.devices, same_host); });
    outline.topic(Section::hardware, "interfaces", [&] { outline_interfaces(outline, *facts.system->network); });
}

} // namespace preflight
