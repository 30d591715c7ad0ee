#include "report/node_map.h"

#include "plan/overview.h"
#include "plan/rails.h"

namespace preflight {
namespace {

using Boxes = std::multimap<PciTree::Index, MapNode>;

std::string port_detail(const Port& port) {
    if (port.adapter->internal.value_or(false)) return "the board's own";
    if (!port.active()) return sformat("{}, not active", port.kind());
    const std::string detail = sformat("{} {} Gb/s", port.kind(), port.link.rate);
    return port.admitted ? detail : detail + ", filtered out";
}

std::optional<std::size_t> route_of(const Plan& plan, const std::string& name, int port) {
    if (!plan.routes.known()) return std::nullopt;
    const std::vector<AdapterEnd>& ends = plan.routes->adapters;
    const AdapterEnd* end = first(ends, [&](const AdapterEnd& each) { return each.name == name && each.port == port; });
    return end != nullptr ? std::optional(static_cast<std::size_t>(end - ends.data())) : std::nullopt;
}

void map_adapters(const Plan& plan, NodeMap& map, Boxes& boxes) {
    const Strings rails = mapped(rails_in_use(plan), &Port::name);
    const auto add = [&](const std::string& device, const MapAdapter& adapter, bool in_use) {
        map.adapters.push_back(adapter);
        if (const std::optional<PciTree::Index> node = plan.tree.find_adapter(device))
            boxes.emplace(*node,
                          MapNode{MapNode::Kind::adapter, adapter.name, adapter.detail, {adapter.subject}, in_use});
    };
    for (const Port& port : plan.network->ports)
        add(port.adapter->name,
            {port.label(), port_detail(port), Subject::port(port.name()),
             route_of(plan, port.adapter->name, port.link.number)},
            contains(rails, port.name()));
    if (plan.network->transport != Transport::socket) return;
    for (const ChosenInterface& chosen : plan.sockets->others) {
        const std::string& name = chosen.interface.name;
        add(name, {name, "TCP sockets", Subject::interface(name), route_of(plan, name, 0)}, true);
    }
}

MapNode gpu_box(const JobGpu& gpu, const Plan& plan) {
    std::string detail = gpu.name.substr(gpu.name.starts_with("NVIDIA ") ? 7 : 0);
    if (const std::size_t links = attempt([&] { return nvlinks_up(gpu); }).value_or(0); links > 0)
        detail += ", " + counted(links, "NVLink");
    return {.kind = MapNode::Kind::gpu,
            .label = gpu.label(),
            .detail = detail,
            .subjects = {Subject::gpu(gpu.index), Subject::nvlinks_of(gpu.index)},
            .in_use = any(plan.gpus->used, [&](const JobGpu& used) { return used.index == gpu.index; })};
}

/// A GPU on the bus that the job was not given, or that the driver has lost.
MapNode absent_gpu_box(const PciDevice& pci, const Facts& facts) {
    MapNode box{.kind = MapNode::Kind::gpu, .label = "GPU", .detail = pci.address, .in_use = false};
    if (!facts.nvml.known() || facts.nvml->gpus.size() != facts.devices->gpus.size()) return box;
    const auto index = static_cast<int>(&pci - facts.devices->gpus.data()); // NVML counts in the order of the bus
    box.label = sformat("GPU {}", index);
    box.subjects = {Subject::gpu(index)};
    return box;
}

void map_gpus(const Facts& facts, const Plan& plan, Boxes& boxes) {
    const std::vector<JobGpu> granted = plan.gpus.known() ? plan.gpus->granted : std::vector<JobGpu>();
    const auto node_of = [&](const std::string& address) { return plan.tree.find_device(address).value_or(0); };
    for (const JobGpu& gpu : granted) boxes.emplace(node_of(gpu.address), gpu_box(gpu, plan));
    if (!facts.devices.known()) return;
    for (const PciDevice& pci : facts.devices->gpus)
        if (!any(granted, [&](const JobGpu& gpu) { return gpu.address == pci.address; }))
            boxes.emplace(node_of(pci.address), absent_gpu_box(pci, facts));
}

/// Only the CPUs and switches that lead to a device.
std::vector<MapNode> hang_in_tree(const PciTree& tree, const Boxes& boxes) {
    std::vector<MapNode> cpus;
    for (const auto& [node, box] : boxes) {
        const std::vector<PciTree::Index> way = tree.way_up(node);
        std::vector<MapNode>* level = &cpus;
        for (std::size_t step = way.size() - 1; step > 0; --step) {
            const PciTree::Node& above = tree.nodes()[way[step]];
            MapNode holder{.kind = MapNode::Kind::pci_switch, .label = "PCIe switch", .detail = above.name};
            if (above.kind == PciTree::Kind::cpu)
                holder = {.label = "CPU", .detail = above.name == "-1" ? "no NUMA node" : "NUMA node " + above.name};
            auto found = std::ranges::find(*level, holder.detail, &MapNode::detail);
            if (found == level->end()) found = level->insert(level->end(), holder);
            level = &found->children;
        }
        level->push_back(box);
    }
    return cpus;
}

void map_ranks(const Plan& plan, NodeMap& map) {
    for (std::size_t rank = 0; rank < plan.routes->ranks.size(); ++rank) {
        const JobGpu& gpu = plan.gpus->used[rank];
        const PciTree::Index cpu = plan.tree.cpu_of(plan.tree.find_device(gpu.address).value_or(0));
        map.ranks.push_back({gpu.index, plan.tree.nodes()[cpu].name, plan.routes->ranks[rank]});
    }
}

} // namespace

Strings NodeMap::best_adapters(const MapRank& rank) const {
    const auto is_best = [&](const MapAdapter& adapter) {
        return adapter.route && rank.routes.adapters[*adapter.route].best;
    };
    return mapped(filtered(adapters, is_best), &MapAdapter::name);
}

NodeMap map_node(const Facts& facts, const Plan& plan) {
    NodeMap map{.knows_gpudirect = plan.network.known() && plan.network->plugin == nullptr};
    Boxes boxes;
    map_gpus(facts, plan, boxes);
    if (plan.network.known()) map_adapters(plan, map, boxes);
    map.cpus = hang_in_tree(plan.tree, boxes);
    if (plan.routes.known()) map_ranks(plan, map);
    map.doubt = doubt_of_routes(plan);
    return map;
}

} // namespace preflight
