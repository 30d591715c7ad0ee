#include "plan/multicast.h"

#include "plan/algorithms.h"
#include "plan/plan.h"

namespace preflight {
namespace {

constexpr Version first_cuda_with_multicast{12, 1};

std::int64_t nvls_mode(const Plan& plan) { return plan.settings.number("NCCL_NVLS_ENABLE", 2); }

/// Over multi-node NVLink the other nodes' GPUs count too.
bool is_large_enough(std::int64_t local_gpus, bool spans_job, const Plan& plan) {
    const bool has_more = spans_job && plan.gpus.known() && plan.joins_nodes_by_nvlink();
    return local_gpus * (has_more && plan.shape.nodes ? plan.shape.nodes->value : 1) >= plan.behaviour.fewest_nvls_gpus;
}

std::optional<NvlsObstacle> obstacle_to_nvls(const Plan& plan) {
    const std::vector<JobGpu>& gpus = plan.gpus->used;
    if (nvls_mode(plan) == 0) return NvlsObstacle::turned_off;
    if (gpus.empty() || !is_large_enough(plan.local_ranks(), true, plan)) return NvlsObstacle::too_few_gpus;
    if (any(gpus, [](const JobGpu& gpu) { return *gpu.compute_capability < Version{9}; }))
        return NvlsObstacle::old_gpus;
    if (!any(gpus, behind_nvswitch)) return NvlsObstacle::no_switch;
    if (plan.cuda_build() < first_cuda_with_multicast) return NvlsObstacle::old_cuda_build;
    if (nvls_mode(plan) == 2 && !all(gpus, [](const JobGpu& gpu) { return *gpu.cuda().multicast; }))
        return NvlsObstacle::no_multicast;
    if (!all(plan.island_sizes(), [&](int size) { return is_large_enough(size, true, plan); }))
        return NvlsObstacle::split_node;
    if (!all(gpus, behind_nvswitch)) return NvlsObstacle::off_switch;
    return std::nullopt;
}

/// Within a node, NCCL's model of costs has never chosen NVLS over a ring for so few GPUs.
bool may_run_nvls_collective(const CommunicatorGroup& group, const Plan& plan) {
    constexpr int most_gpus_left_to_rings = 4;
    const Algorithms usable = plan_algorithms(group, plan);
    const auto includes = [](const Strings& names) { return contains(names, "NVLS") || contains(names, "NVLSTree"); };
    if (!any(usable, [&](const auto& collective) { return includes(collective.second); })) return false;
    if (plan.settings.find("NCCL_ALGO") != nullptr || plan.settings.find("NCCL_PROTO") != nullptr) return true;
    if (group.spans_job && !plan.shape.one_node()) return true;
    if (!plan.routes.known() ||
        plan.routes->any_pair([](const PeerRoute& peer) { return peer.path.type > PathType::nvl; }))
        return true;
    return (group.local_gpus > 0 ? group.local_gpus : plan.local_ranks()) > most_gpus_left_to_rings;
}

/// A GPU that is off the switches spoils only the groups that it is in.
std::int64_t count_with_nvls(const CommunicatorGroup& group, const Plan& plan) {
    if (plan.nvls->obstacle != NvlsObstacle::off_switch) return has_nvls(group, plan) ? group.count : 0;
    if (group.local_gpus < plan.behaviour.fewest_nvls_gpus) return 0;
    const std::vector<JobGpu>& gpus = plan.gpus->used;
    const std::int64_t spoiled = std::ssize(filtered(gpus, std::not_fn(behind_nvswitch))) * group.local_gpus;
    return group.count * std::max<std::int64_t>(0, std::ssize(gpus) - spoiled) / std::ssize(gpus);
}

/// How many of the rows that fill the node lie within one island.
std::int64_t rows_on_one_side(const CommunicatorGroup& group, const std::vector<Island>& islands) {
    const auto stride = static_cast<std::size_t>(group.stride);
    const auto size = static_cast<std::size_t>(group.local_gpus);
    std::int64_t rows = 0;
    for (const Island& island : islands) {
        std::map<std::size_t, std::size_t> members_by_first_rank;
        for (const std::size_t rank : island)
            if (++members_by_first_rank[rank - rank / stride % size * stride] == size) ++rows;
    }
    return rows;
}

/// A split node costs the whole job its NVLS. A smaller group keeps it if its GPUs happen to lie on one side.
Bounds escaping_the_split(const CommunicatorGroup& group, const Plan& plan) {
    if (plan.nvls->obstacle != NvlsObstacle::split_node || group.local_gpus < plan.behaviour.fewest_nvls_gpus)
        return {};
    const int ranks = std::max(plan.local_ranks(), 1);
    const auto share_of = [&](std::int64_t gpus) { return static_cast<std::uint64_t>(group.count * gpus / ranks); };
    if (group.stride > 0 && ranks % (std::int64_t{group.stride} * group.local_gpus) == 0 && plan.sees_every_rank()) {
        const std::uint64_t count = share_of(rows_on_one_side(group, plan.routes->islands) * group.local_gpus);
        return {count, count};
    }
    std::int64_t gpus_in_whole_groups = 0;
    for (const int size : plan.island_sizes()) gpus_in_whole_groups += size - size % group.local_gpus;
    return {0, share_of(gpus_in_whole_groups)};
}

} // namespace

NvlsPlan plan_nvls(const Plan& plan) { return {obstacle_to_nvls(plan)}; }

NvlsPlan plan_nvls_for_any_node(const Plan& plan) {
    const std::optional<Count>& ranks = plan.shape.local_ranks;
    if (nvls_mode(plan) == 0) return {NvlsObstacle::turned_off};
    if (ranks && ranks->value < plan.behaviour.fewest_nvls_gpus) return {NvlsObstacle::too_few_gpus};
    if (plan.cuda_build() < first_cuda_with_multicast) return {NvlsObstacle::old_cuda_build};
    return {};
}

std::string describe(NvlsObstacle obstacle, const Plan& plan) {
    switch (obstacle) {
    case NvlsObstacle::turned_off: return "NCCL_NVLS_ENABLE turns it off";
    case NvlsObstacle::too_few_gpus: return sformat("it takes {} GPUs", plan.behaviour.fewest_nvls_gpus);
    case NvlsObstacle::old_gpus: return "it takes Hopper or later";
    case NvlsObstacle::no_switch: return "there is no NVSwitch";
    case NvlsObstacle::off_switch: return "a GPU has no link to the NVSwitches";
    case NvlsObstacle::split_node: return "too few of the GPUs reach each other without the network";
    case NvlsObstacle::old_cuda_build: return "this NCCL was built for CUDA " + plan.cuda_build().major_minor();
    case NvlsObstacle::no_multicast: break;
    }
    return "the driver offers no multicast";
}

bool has_nvls(const CommunicatorGroup& group, const Plan& plan) {
    if (group.local_gpus == 0) return plan.nvls->is_on();
    return plan.nvls->is_on() && is_large_enough(group.local_gpus, group.spans_job, plan);
}

SlotDemand slot_demand(const std::vector<CommunicatorGroup>& groups, const Plan& plan) {
    const auto each_at_most = static_cast<std::uint64_t>(plan.behaviour.most_slots_each);
    SlotDemand demand;
    for (const CommunicatorGroup& group : groups) {
        const std::int64_t count = count_with_nvls(group, plan);
        const Bounds escaping = escaping_the_split(group, plan);
        demand.communicators += static_cast<std::int64_t>(escaping.least);
        demand.slots.least += escaping.least;
        demand.slots.most += escaping.most * each_at_most;
        if (count == 0) continue;
        demand.communicators += count;
        const std::size_t islands = group.local_gpus == 0 && plan.gpus.known() ? plan.island_sizes().size() : 1;
        const std::uint64_t first_slots = static_cast<std::uint64_t>(count) * islands;
        const bool at_once = !plan.connects_lazily();
        demand.slots.least += first_slots * (at_once ? each_at_most : 1);
        demand.slots.most += first_slots * (at_once || may_run_nvls_collective(group, plan) ? each_at_most : 1);
    }
    return demand;
}

SlotDemand slot_demand(const Job& job, const std::vector<CommunicatorGroup>& groups, const Plan& plan) {
    SlotDemand demand = slot_demand(groups, plan);
    demand.slots.most += slot_demand(further_communicators(job, plan), plan).slots.most;
    return demand;
}

} // namespace preflight
