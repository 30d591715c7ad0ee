#include "plan/graph/table.h"

#include <bit>

#include "plan/plan.h"

namespace preflight {
namespace {

double link_speed(const GpuEnd& from, const GpuEnd& to) {
    const double* speed = lookup(from.link_speeds, to.gpu->address);
    return speed != nullptr ? *speed : 0;
}

/// Among a power of two, NCCL spreads neighbours by reading their numbers backwards.
std::size_t spread(std::size_t number, std::size_t count) {
    if (!std::has_single_bit(count)) return number;
    std::size_t reversed = 0;
    for (std::size_t bit = 1; bit < count; bit *= 2) reversed = reversed * 2 + ((number & bit) != 0 ? 1 : 0);
    return reversed;
}

} // namespace

PathTable::PathTable(const Plan& plan, std::vector<GpuEnd> gpus, std::vector<AdapterEnd> adapters,
                     std::size_t gpus_beyond)
    : plan_(&plan), gpus_(std::move(gpus)), adapters_(std::move(adapters)), from_adapter_(adapters_.size()),
      gpudirect_over_c2c_(plan.behaviour.has_c2c_paths &&
                          plan.settings.number("NCCL_NET_GDR_C2C", plan.behaviour.gpudirect_over_c2c ? 1 : 0) != 0),
      shm_(plan.settings.number("NCCL_SHM_DISABLE", 0) != 1),
      network_within_node_(plan.settings.number("NCCL_NET_DISABLE_INTRA", 0) != 1) {
    if (const auto level = level_in(plan.settings, "NCCL_NET_GDR_LEVEL", plan.behaviour)) {
        gpudirect_level_ = *level;
        if (plan.behaviour.p2c_only_to_best_adapters) gpudirect_over_c2c_ = false; // there it only moves the default
    }
    for (const GpuEnd& gpu : gpus_) {
        to_adapter_.push_back(mapped(adapters_, [&](const AdapterEnd& adapter) { return direct_path(gpu, adapter); }));
        for (std::size_t i = 0; i < adapters_.size(); ++i) from_adapter_[i].push_back(to_adapter_.back()[i]);
    }
    route_between_gpus(gpus_.size() + gpus_beyond);
    if (plan.behaviour.has_p2c_paths) mark_paths_over_c2c();
    for (std::size_t adapter = 0; adapter < adapters_.size(); ++adapter)
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) route_to_adapter(gpu, adapter);
}

Path PathTable::to_cpu(const GpuEnd& gpu, PciTree::Index cpu) const {
    const PciTree& tree = plan_->tree;
    if (gpu.c2c_speed <= 0) return tree.to_cpu(gpu.node, cpu);
    const Path own{plan_->behaviour.has_c2c_paths ? PathType::c2c : PathType::nvl, gpu.c2c_speed};
    return own.then(tree.between_cpus(tree.cpu_of(gpu.node), cpu));
}

Path PathTable::from_cpu(PciTree::Index cpu, const AdapterEnd& adapter) const {
    return plan_->tree.to_cpu(adapter.node, cpu).then({.speed = adapter.speed});
}

Path PathTable::by_way_of_cpu(const Path& to_cpu, const Path& onwards) const {
    Path path = to_cpu.then(onwards);
    const bool one_leg_is_c2c = std::min(to_cpu.type, onwards.type) == PathType::c2c;
    if (plan_->behaviour.has_p2c_paths && one_leg_is_c2c && path.type == PathType::phb) path.type = PathType::p2c;
    return path;
}

Path PathTable::direct_path(const GpuEnd& from, const GpuEnd& to) const {
    if (from.rank == to.rank) return {};
    if (link_speed(from, to) > 0) return {PathType::nvl, link_speed(from, to)};
    Path by_nvlink{PathType::nvl, std::min(from.switch_speed, to.switch_speed)};
    if (plan_->settings.number("NCCL_NVB_DISABLE", 0) == 0)
        for (const GpuEnd& middle : gpus_)
            if (const double speed = std::min(link_speed(from, middle), link_speed(middle, to));
                speed > by_nvlink.speed)
                by_nvlink = {PathType::nvb, speed};
    const PciTree::Index cpu = plan_->tree.cpu_of(to.node);
    const Path by_pcie = plan_->tree.below_cpu(from.node, to.node).value_or(to_cpu(from, cpu).then(to_cpu(to, cpu)));
    // NCCL prefers the fewest hops, and then the speed. All of these paths have two hops.
    const bool ties = by_pcie.type == PathType::pix && by_pcie.speed > by_nvlink.speed;
    return by_nvlink.speed > 0 && !ties ? by_nvlink : by_pcie;
}

Path PathTable::direct_path(const GpuEnd& gpu, const AdapterEnd& adapter) const {
    if (const std::optional<Path> path = plan_->tree.below_cpu(gpu.node, adapter.node))
        return path->then({.speed = adapter.speed});
    const PciTree::Index cpu = plan_->tree.cpu_of(gpu.node);
    return to_cpu(gpu, cpu).then(from_cpu(cpu, adapter));
}

PathType PathTable::p2p_level(std::size_t gpus_in_all) const {
    if (const std::optional<PathType> level = p2p_level_in(plan_->settings, plan_->behaviour)) return *level;
    const bool amd = !gpus_.empty() && plan_->tree.nodes()[plan_->tree.cpu_of(gpus_.front().node)].amd;
    return amd && (plan_->behaviour.p2p_crosses_any_amd_cpu || gpus_in_all <= 2) ? PathType::sys : PathType::pxb;
}

void PathTable::route_between_gpus(std::size_t gpus_in_all) {
    const PathType level = p2p_level(gpus_in_all);
    const std::int64_t ignores_nvml = plan_->settings.number("NCCL_IGNORE_DISABLED_P2P", 0);
    between_.assign(gpus_.size(), std::vector<Path>(gpus_.size()));
    p2p_.assign(gpus_.size(), std::vector<bool>(gpus_.size(), true));
    for (std::size_t from = 0; from < gpus_.size(); ++from)
        for (std::size_t to = 0; to < gpus_.size(); ++to) {
            if (from == to) continue;
            Path& path = between_[from][to] = direct_path(gpus_[from], gpus_[to]);
            const bool refused = ignores_nvml != 2 && path.type != PathType::nvb &&
                                 (contains(gpus_[from].refused_peers, gpus_[to].gpu->index) ||
                                  contains(gpus_[to].refused_peers, gpus_[from].gpu->index));
            if (path.type <= level && !refused) continue;
            if (path.type <= std::min(level, PathType::nvb) && ignores_nvml == 0)
                stopping_pairs_.emplace_back(from, to);
            p2p_[from][to] = false;
            const PciTree::Index cpu = plan_->tree.cpu_of(gpus_[to].node);
            path = by_way_of_cpu(to_cpu(gpus_[from], cpu), to_cpu(gpus_[to], cpu));
        }
    // A pair is marked by its speed alone, so the order does not matter.
    for (std::size_t from = 0; from < gpus_.size(); ++from)
        for (std::size_t to = 0; to < gpus_.size(); ++to)
            if (from != to && carrier(from, to) == Carrier::net) between_[from][to].type = PathType::net;
}

bool PathTable::prefers_network(std::size_t from, std::size_t to) const {
    const auto has_faster_adapter = [&](std::size_t gpu) {
        return any(to_adapter_[gpu], [&](const Path& path) {
            return path.type <= PathType::pxb && path.speed > between_[from][to].speed;
        });
    };
    return network_within_node_ && has_faster_adapter(from) && has_faster_adapter(to);
}

Carrier PathTable::carrier(std::size_t from, std::size_t to) const {
    if (between_[from][to].type == PathType::nvb) return Carrier::p2p;
    if (prefers_network(from, to)) return Carrier::net;
    if (p2p_[from][to]) return Carrier::p2p;
    return shm_ ? Carrier::shm : Carrier::net;
}

void PathTable::mark_paths_over_c2c() {
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
        const PciTree::Index cpu = plan_->tree.cpu_of(gpus_[gpu].node);
        const std::vector<std::size_t> best = best_of(to_adapter_[gpu]);
        for (std::size_t adapter = 0; adapter < adapters_.size(); ++adapter) {
            if (plan_->behaviour.p2c_only_to_best_adapters && !contains(best, adapter)) continue;
            if (by_way_of_cpu(to_cpu(gpus_[gpu], cpu), from_cpu(cpu, adapters_[adapter])).type != PathType::p2c)
                continue;
            PathType& type = to_adapter_[gpu][adapter].type;
            type = from_adapter_[adapter][gpu].type = std::min(type, PathType::p2c);
        }
    }
}

/// GPUs that have the same best adapters take turns at them.
std::vector<std::size_t> PathTable::adapters_dealt_to(std::size_t gpu) const {
    const std::vector<std::size_t> best = best_of(to_adapter_[gpu]);
    const std::size_t sharers = best_of(from_adapter_[best.front()]).size();
    auto number = static_cast<std::size_t>(gpus_[gpu].gpu->index);
    if (plan_->behaviour.deals_adapters_by_remainder) number %= sharers;
    std::vector<std::size_t> dealt;
    for (std::size_t turn = 0; turn * sharers < best.size(); ++turn)
        dealt.push_back(best[(spread(number, best.size()) + turn) % best.size()]);
    return dealt;
}

std::optional<std::size_t> PathTable::owner_of(std::size_t adapter) const {
    std::optional<std::size_t> owner;
    std::ptrdiff_t earliest_turn = PTRDIFF_MAX;
    for (const std::size_t gpu : best_of(from_adapter_[adapter])) {
        const std::vector<std::size_t> dealt = adapters_dealt_to(gpu);
        const auto turn = std::ranges::find(dealt, adapter);
        if (turn == dealt.end() || turn - dealt.begin() >= earliest_turn) continue;
        earliest_turn = turn - dealt.begin();
        owner = gpu;
    }
    return owner;
}

bool PathTable::gains_by_relay(std::size_t gpu, std::size_t relay, std::size_t adapter) const {
    const ReleaseBehaviour& behaviour = plan_->behaviour;
    const Settings& settings = plan_->settings;
    if (relay == gpu || between_[relay][gpu].type > PathType::nvl) return false;
    if (settings.number("NCCL_PXN_DISABLE", 0) == 1) return false;
    const bool over_c2c =
        behaviour.has_p2c_paths && settings.number("NCCL_PXN_C2C", behaviour.pxn_over_c2c ? 1 : 0) != 0;
    const PathType near_enough = over_c2c ? PathType::p2c : PathType::pxb;
    const Path& own = to_adapter_[gpu][adapter];
    const Path& of_relay = to_adapter_[relay][adapter];
    if (of_relay.type > near_enough) return false;
    if (behaviour.pxn_needs_gpudirect &&
        (!uses_gpudirect(relay, adapter) || settings.number("NCCL_NET_GDR_READ", 1) == 0))
        return false;
    return of_relay.speed > own.speed || own.type > (behaviour.pxn_spares_p2c ? PathType::pxn : near_enough);
}

void PathTable::route_to_adapter(std::size_t gpu, std::size_t adapter) {
    Path& path = to_adapter_[gpu][adapter];
    if (const std::optional<std::size_t> owner = owner_of(adapter); owner && gains_by_relay(gpu, *owner, adapter)) {
        path = {PathType::pxn, std::min(between_[gpu][*owner].speed, to_adapter_[*owner][adapter].speed)};
        relays_[{gpu, adapter}] = *owner;
    }
    if (path.type >= PathType::phb || uses_gpudirect(gpu, adapter)) return;
    const PciTree::Index cpu = plan_->tree.cpu_of(gpus_[gpu].node);
    path = from_adapter_[adapter][gpu] = by_way_of_cpu(to_cpu(gpus_[gpu], cpu), from_cpu(cpu, adapters_[adapter]));
}

bool PathTable::uses_gpudirect(std::size_t gpu, std::size_t adapter) const {
    if (!gpus_[gpu].gpudirect || !adapters_[adapter].gpudirect) return false;
    const std::size_t sender = to_adapter_[gpu][adapter].type == PathType::pxn ? relays_.at({gpu, adapter}) : gpu;
    PathType distance = to_adapter_[sender][adapter].type;
    const PathType over_c2c = plan_->behaviour.has_p2c_paths ? PathType::p2c : PathType::phb;
    if (gpudirect_over_c2c_ && distance == over_c2c && gpus_[sender].c2c_speed > 0) distance = PathType::c2c;
    return distance <= gpudirect_level_;
}

} // namespace preflight
