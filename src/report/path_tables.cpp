#include "report/path_tables.h"

#include <set>

namespace preflight {
namespace {

Cell heading(std::string text, const Subjects& subjects, const Report& report) {
    const Finding* worst = first(report.findings, [&](const Finding& finding) { // the worst come first
        return finding.is_alarm() && names_one_of(finding.subjects, subjects);
    });
    return {.text = std::move(text), .fault = worst != nullptr ? std::optional(worst->severity) : std::nullopt};
}

Cell gpu_heading(const MapRank& rank, const Report& report) {
    return heading(sformat("GPU{}", rank.gpu), {Subject::gpu(rank.gpu), Subject::nvlinks_of(rank.gpu)}, report);
}

/// For values of which the lower is the better.
template <class Value>
bool is_worse_than_most(const Value& value, const std::vector<Value>& values) {
    return !values.empty() && 2 * count_of(values, [&](const Value& other) { return other < value; }) >= values.size();
}

/// A board on which some pairs go by way of a third GPU is built that way.
PathType distance_of(const PeerRoute& peer) { return peer.path.type == PathType::nvb ? PathType::nvl : peer.path.type; }

PathType distance_to_network(const MapRank& rank) {
    const AdapterRoute* best = first(rank.routes.adapters, &AdapterRoute::best);
    return best != nullptr ? best->path.type : PathType::net;
}

std::string peer_text(const PeerRoute& peer) {
    if (peer.path.type == PathType::loc) return "X";
    const bool is_plain =
        peer.carrier == Carrier::p2p || (peer.carrier == Carrier::net && peer.path.type == PathType::net);
    return name_of(peer.path.type) + (is_plain ? "" : "/" + name_of(peer.carrier));
}

std::string adapter_text(const MapRank& rank, const MapAdapter& adapter) {
    if (!adapter.route) return "-";
    const AdapterRoute& route = rank.routes.adapters[*adapter.route];
    return name_of(route.path.type) + (route.best ? "*" : "");
}

std::string rail_text(const MapRank& rank, const NodeMap& map) {
    const Strings names = map.best_adapters(rank);
    const AdapterRoute* best = first(rank.routes.adapters, &AdapterRoute::best);
    if (best == nullptr) return "none";
    if (best->path.type == PathType::pxn && names.size() > 1) return "those of other GPUs";
    return prose_list(names);
}

std::string gpudirect_text(const MapRank& rank, const NodeMap& map) {
    if (!map.knows_gpudirect) return "unknown";
    return rank.routes.has_gpudirect() ? "yes" : "no";
}

} // namespace

bool names_one_of(const Subjects& named, const Subjects& subjects) {
    return any(named, [&](const Subject& each) {
        return any(subjects, [&](const Subject& subject) { return each.covers(subject); });
    });
}

PathGrid paths_between_gpus(const Report& report) {
    std::vector<PathType> distances;
    for (const MapRank& rank : report.plan.map.ranks) append(distances, mapped(rank.routes.peers, distance_of));
    std::erase(distances, PathType::loc);
    PathGrid grid = {{Cell{}}};
    for (const MapRank& rank : report.plan.map.ranks) {
        grid.front().push_back(gpu_heading(rank, report));
        grid.push_back({gpu_heading(rank, report)});
        for (const PeerRoute& peer : rank.routes.peers)
            grid.back().push_back(
                {.text = peer_text(peer), .is_odd = is_worse_than_most(distance_of(peer), distances)});
    }
    return grid;
}

PathGrid rails_of_gpus(const Report& report) {
    const NodeMap& map = report.plan.map;
    PathGrid grid = {{Cell{}, {"NUMA"}, {"GPUDirect"}, {"Rail"}}};
    const auto is_staged = [&](const MapRank& rank) { return map.knows_gpudirect && !rank.routes.has_gpudirect(); };
    const std::vector<bool> staged = mapped(map.ranks, is_staged);
    for (const MapRank& rank : map.ranks)
        grid.push_back({gpu_heading(rank, report),
                        {rank.numa_node == "-1" ? "none" : rank.numa_node},
                        {.text = gpudirect_text(rank, map), .is_odd = is_worse_than_most(is_staged(rank), staged)},
                        {rail_text(rank, map)}});
    return grid;
}

PathGrid paths_to_adapters(const Report& report) {
    const NodeMap& map = report.plan.map;
    PathGrid grid = {{Cell{}}};
    for (const MapRank& rank : map.ranks) grid.front().push_back(gpu_heading(rank, report));
    grid.front().emplace_back();
    const std::vector<PathType> distances = mapped(map.ranks, distance_to_network);
    for (const MapAdapter& adapter : map.adapters) {
        grid.push_back({heading(adapter.name, {adapter.subject}, report)});
        for (const MapRank& rank : map.ranks) {
            const bool is_best = adapter.route && rank.routes.adapters[*adapter.route].best;
            grid.back().push_back({.text = adapter_text(rank, adapter),
                                   .is_odd = is_best && is_worse_than_most(distance_to_network(rank), distances)});
        }
        grid.back().push_back({adapter.detail});
    }
    return grid;
}

std::vector<LegendEntry> legend_of(const NodeMap& map) {
    std::set<PathType> types;
    std::set<Carrier> carriers;
    for (const MapRank& rank : map.ranks) {
        for (const PeerRoute& peer : rank.routes.peers) {
            types.insert(peer.path.type);
            carriers.insert(peer.carrier);
        }
        for (const AdapterRoute& route : rank.routes.adapters) types.insert(route.path.type);
    }
    types.erase(PathType::loc);
    std::vector<LegendEntry> legend = mapped(types, [](PathType type) {
        return LegendEntry{name_of(type), std::string(meaning_of(type))};
    });
    if (carriers.contains(Carrier::shm)) legend.push_back({"/SHM", "through host memory, and not by P2P"});
    const auto is_used = [](const MapAdapter& adapter) { return adapter.route.has_value(); };
    if (any(map.adapters, is_used)) legend.push_back({"*", "the GPU's best path to the network"});
    if (!all(map.adapters, is_used)) legend.push_back({"-", "NCCL will not use this port"});
    return legend;
}

} // namespace preflight
