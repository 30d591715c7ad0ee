#include "plan/rails.h"

#include <set>

#include "base/lists.h"

namespace preflight {
namespace {

/// The functions of one card share all of a PCI address but its last digit.
std::string card_of(const Port& port) {
    return port.adapter->pci ? split(port.adapter->pci->address, ".").front() : port.adapter->name;
}

using PortSet = std::set<const AdapterPort*>;
using Place = std::optional<PciTree::Index>;

std::vector<Port> those_in(const std::vector<Port>& ports, const PortSet& chosen) {
    return filtered(ports, [&](const Port& port) { return chosen.contains(port.sysfs); });
}

Place place_of(const PciTree& tree, const Port& port) {
    return port.adapter->pci ? tree.find_adapter(port.adapter->name) : std::nullopt;
}

Place place_of(const PciTree& tree, const JobGpu& gpu) {
    return gpu.pci != nullptr ? tree.find_device(gpu.address) : std::nullopt;
}

PathType distance_between(const PciTree& tree, Place gpu, Place port) {
    return gpu && port ? tree.type_between(*gpu, *port) : PathType::sys;
}

std::vector<Port> nearest_to_any(const Plan& plan, const std::vector<JobGpu>& gpus, const std::vector<Port>& ports) {
    PortSet chosen;
    for (const RailGroup& group : rail_groups(plan, gpus, ports))
        for (const Port& port : group.ports) chosen.insert(port.sysfs);
    return those_in(ports, chosen);
}

/// The link layer with less bandwidth beside the GPUs, unless it has less only because InfiniBand ports are down.
std::optional<LinkLayer> lesser_link_layer(const std::vector<Port>& nearest) {
    std::map<LinkLayer, std::int64_t> bandwidth;
    std::map<LinkLayer, int> count;
    for (const Port& port : nearest) {
        ++count[port.link.link_layer];
        if (port.active()) bandwidth[port.link.link_layer] += std::max(port.link.rate, 1);
    }
    const std::int64_t infiniband = bandwidth[LinkLayer::infiniband];
    const std::int64_t ethernet = bandwidth[LinkLayer::ethernet];
    if (infiniband > 0 && infiniband >= ethernet) return LinkLayer::ethernet;
    if (ethernet > 0 && count[LinkLayer::ethernet] > count[LinkLayer::infiniband]) return LinkLayer::infiniband;
    return std::nullopt;
}

/// A slow port for storage does not stand in for a rail.
std::size_t good_rails_in(const RailGroup& group, const std::function<bool(const Port&)>& is_good) {
    const std::vector<Port> good = filtered(group.ports, is_good);
    const auto has_rate = [](const Port& port) { return port.active() && port.link.rate > 0; };
    int best_rate = 0;
    for (const Port& port : filtered(good, has_rate)) best_rate = std::max(best_rate, port.link.rate);
    const std::size_t at_best_rate =
        count_of(good, [&](const Port& port) { return !has_rate(port) || port.link.rate == best_rate; });
    const bool failed_ones_make_it_up = at_best_rate + group.ports.size() - good.size() >= group.gpus.size();
    return failed_ones_make_it_up ? at_best_rate : good.size();
}

bool is_outward(const Port& port) { return !port.adapter->internal.value_or(false); }

std::vector<Port> outward_ports(const Plan& plan) { return filtered(plan.network->ports, is_outward); }

} // namespace

PathType distance(const Plan& plan, const JobGpu& gpu, const Port& port) {
    return distance_between(plan.tree, place_of(plan.tree, gpu), place_of(plan.tree, port));
}

std::vector<RailGroup> rail_groups(const Plan& plan, const std::vector<JobGpu>& gpus, const std::vector<Port>& ports) {
    std::map<std::vector<std::size_t>, RailGroup> groups;
    const std::vector<Place> places = mapped(ports, [&](const Port& port) { return place_of(plan.tree, port); });
    for (const JobGpu& gpu : gpus) {
        const Place own = place_of(plan.tree, gpu);
        const auto nearest =
            best_of(mapped(places, [&](Place place) { return Path{distance_between(plan.tree, own, place)}; }));
        RailGroup& group = groups[nearest];
        if (group.gpus.empty()) group.ports = mapped(nearest, [&](std::size_t i) { return ports[i]; });
        group.gpus.push_back(gpu);
    }
    std::vector<RailGroup> listed;
    listed.reserve(groups.size());
    for (auto& [nearest, group] : groups) listed.push_back(std::move(group));
    return listed;
}

void mark_fabric(Plan& plan) {
    const std::vector<JobGpu>& gpus = plan.gpus.known() ? plan.gpus->granted : plan.networked_gpus();
    const std::vector<Port> admitted = filtered(outward_ports(plan), &Port::admitted);
    const auto lesser = lesser_link_layer(gpus.empty() ? admitted : nearest_to_any(plan, gpus, admitted));
    for (Port& port : plan.network->ports) port.of_fabric = is_outward(port) && port.link.link_layer != lesser;
}

std::vector<Port> counted_ports(const Facts& facts, const Plan& plan, std::size_t gpus_expected) {
    const std::vector<PciDevice>& gpus = facts.devices->gpus;
    std::vector<Port> ports = outward_ports(plan);
    const auto is_beside = [&](const PciDevice& gpu, const Port& port) {
        return distance_between(plan.tree, plan.tree.find_device(gpu.address), place_of(plan.tree, port)) <=
               PathType::pxb;
    };
    const auto served = filtered(
        gpus, [&](const PciDevice& gpu) { return any(ports, [&](const Port& port) { return is_beside(gpu, port); }); });
    // If a GPU has left the bus, its adapter is no longer beside any GPU.
    if (2 * served.size() <= gpus.size() || gpus.size() < gpus_expected) return ports;
    return filtered(ports, [&](const Port& port) {
        return any(served, [&](const PciDevice& gpu) { return is_beside(gpu, port); });
    });
}

std::vector<Port> rails_among(const Plan& plan, const std::vector<Port>& ports) {
    PortSet chosen;
    for (const RailGroup& group : rail_groups(plan, plan.networked_gpus(), ports)) {
        int fastest = 0;
        for (const Port& port : group.ports) fastest = std::max(fastest, port.link.rate);
        const auto fast = filtered(group.ports, [&](const Port& port) { return port.link.rate == fastest; });
        for (const Port& port : fast.size() >= group.gpus.size() ? fast : group.ports) chosen.insert(port.sysfs);
    }
    return those_in(ports, chosen);
}

Rails plan_rails(const Plan& plan) {
    const std::vector<Port> admitted = filtered(fabric_ports(plan), &Port::admitted);
    return {.in_use = rails_among(plan, filtered(outward_ports(plan), &Port::used)),
            .active = rails_among(plan, filtered(admitted, &Port::active)),
            .inactive = lost_rails(plan, admitted, &Port::active)};
}

std::vector<Port> lost_rails(const Plan& plan, const std::vector<Port>& ports,
                             const std::function<bool(const Port&)>& is_good) {
    if (all(ports, is_good)) return {};
    const Strings good_cards = mapped(filtered(ports, is_good), card_of);
    PortSet lost;
    for (const RailGroup& group : rail_groups(plan, plan.networked_gpus(), ports)) {
        // With EFA a GPU spreads its traffic over all of its adapters.
        const bool needs_all = any(group.ports, [](const Port& port) { return port.adapter->efa; });
        if (!needs_all && good_rails_in(group, is_good) >= group.gpus.size()) continue;
        for (const Port& port : group.ports)
            if (!is_good(port) && !contains(good_cards, card_of(port))) lost.insert(port.sysfs);
    }
    return those_in(ports, lost);
}

} // namespace preflight
