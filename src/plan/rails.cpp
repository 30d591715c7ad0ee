#include "plan/rails.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// The functions of one card share all of a PCI address but its last digit.
std::string card_of(const Port& port) {
    return port.adapter->pci ? split(port.adapter->pci->address, ".").front() : port.adapter->name;
}

Strings names_of(const std::vector<Port>& ports) { return mapped(ports, &Port::name); }

} // namespace

int nearness(const JobGpu& gpu, const Port& port) {
    if (gpu.pci == nullptr || !port.adapter->pci) return 0;
    const Strings& above_gpu = gpu.pci->bridges;
    const Strings& above_port = port.adapter->pci->bridges;
    const auto shared = std::mismatch(above_gpu.begin(), above_gpu.end(), above_port.begin(), above_port.end()).first -
                        above_gpu.begin();
    if (shared > 0) return 1 + static_cast<int>(shared);
    return gpu.pci->numa_node == port.adapter->pci->numa_node ? 1 : 0;
}

std::vector<RailGroup> rail_groups(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports) {
    std::map<Strings, RailGroup> groups;
    for (const JobGpu& gpu : gpus) {
        int best = 0;
        for (const Port& port : ports) best = std::max(best, nearness(gpu, port));
        auto nearest_ports = filtered(ports, [&](const Port& port) { return nearness(gpu, port) == best; });
        RailGroup& group = groups[names_of(nearest_ports)];
        group.ports = std::move(nearest_ports);
        group.gpus.push_back(gpu);
    }
    std::vector<RailGroup> list;
    list.reserve(groups.size());
    for (auto& [names, group] : groups) list.push_back(std::move(group));
    return list;
}

std::vector<Port> rails_among(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports) {
    Strings names;
    for (const RailGroup& group : rail_groups(gpus, ports)) append(names, names_of(group.ports));
    return filtered(ports, [&](const Port& port) { return contains(names, port.name()); });
}

std::vector<Port> lost_rails(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports,
                             const std::function<bool(const Port&)>& is_good) {
    const Strings good_cards = mapped(filtered(ports, is_good), card_of);
    Strings lost;
    for (const RailGroup& group : rail_groups(gpus, ports)) {
        // With EFA a GPU spreads its traffic over all of its adapters.
        const bool needs_all = any(group.ports, [](const Port& port) { return port.adapter->efa; });
        if (!needs_all && filtered(group.ports, is_good).size() >= group.gpus.size()) continue;
        for (const Port& port : group.ports)
            if (!is_good(port) && !contains(good_cards, card_of(port))) lost.push_back(port.name());
    }
    return filtered(ports, [&](const Port& port) { return contains(lost, port.name()); });
}

} // namespace preflight
