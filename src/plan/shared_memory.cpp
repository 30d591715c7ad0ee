#include "plan/shared_memory.h"

#include <cmath>

namespace preflight {
namespace {

constexpr std::int64_t default_buffer = 4 << 20;
constexpr double other_buffers = 5'447'680; // LL128, LL and three headers
constexpr double relayed_buffer = 536'576;  // LL and two headers, for each connection by way of another GPU
constexpr double page = 4096;
constexpr double padding = 4 * page; // that rounding may add to a connection
constexpr double nvls_table = 64 << 10;
constexpr std::int64_t most_channels = 64;

std::uint64_t as_size(double bytes) { return bytes < 0x1p63 ? static_cast<std::uint64_t>(bytes) : unlimited; }

struct Range {
    double least = 0;
    double most = 0;

    Range operator*(const Range& other) const { return {least * other.least, most * other.most}; }
    Range operator*(double factor) const { return {least * factor, most * factor}; }
    void operator+=(const Range& other) { *this = {least + other.least, most + other.most}; }
};

/// What one of NCCL's nodes is like, as far as /dev/shm goes.
struct IslandShape {
    double ranks = 0;
    double heads = 0;      ///< GPUs with GPUDirect to an adapter of their own
    bool relays = false;   ///< some GPU sends by way of another
    double p2p_groups = 1; ///< between which there is only shared memory
    bool all_nvlink = true;
    bool has_neighbours_over_network = false; ///< on one node, NCCL's ring has followed the order of the bus
    double slowest_shm = no_bottleneck;       ///< GB/s, as is the next
    double fastest_shm = 0;
};

double count_p2p_groups(const Routes& routes, const Island& island) {
    double groups = 0;
    for (auto rank = island.begin(); rank != island.end(); ++rank) {
        const auto has_p2p = [&](std::size_t other) {
            return routes.ranks[*rank].peers[other].carrier == Carrier::p2p;
        };
        if (std::none_of(island.begin(), rank, has_p2p)) ++groups;
    }
    return groups;
}

IslandShape shape_of(const Routes& routes, const Island& island) {
    IslandShape shape{.ranks = static_cast<double>(island.size()), .p2p_groups = count_p2p_groups(routes, island)};
    for (const std::size_t rank : island) {
        const std::vector<AdapterRoute>& adapters = routes.ranks[rank].adapters;
        if (any(adapters, [](const AdapterRoute& route) { return route.dealt && route.gpudirect; })) ++shape.heads;
        shape.relays |= any(adapters, [](const AdapterRoute& route) { return route.path.type == PathType::pxn; });
        for (const std::size_t other : island) {
            const PeerRoute& peer = routes.ranks[rank].peers[other];
            shape.all_nvlink &= peer.path.type <= PathType::nvb;
            if (peer.carrier != Carrier::shm) continue;
            shape.slowest_shm = std::min(shape.slowest_shm, peer.path.speed);
            shape.fastest_shm = std::max(shape.fastest_shm, peer.path.speed);
        }
    }
    for (std::size_t i = 0; i < island.size(); ++i)
        shape.has_neighbours_over_network |=
            routes.ranks[island[i]].peers[island[(i + 1) % island.size()]].carrier == Carrier::net;
    return shape;
}

class Estimate {
public:
    Estimate(const Plan& plan, bool between_nodes) : plan_(&plan), between_nodes_(between_nodes) {
        lazy_ = at_best(attempt([&] { return plan.connects_lazily(); }));
        find_islands(between_nodes);
        networked_ = between_nodes || islands_.size() > 1;
    }

    void add(const CommunicatorGroup& group) {
        const auto count = static_cast<double>(group.count);
        bookkeeping_ += count * nvls_table * static_cast<double>(islands_.size());
        if (group.local_gpus > 0) return add_part_of_node(group);
        pools_ += pools_of_whole_job() * count;
        for (const IslandShape& island : islands_) {
            if (shm_joins_islands_) connections_.most += count * 2 * channels_of_whole_job(island).most;
            if (networked_ && island.relays) relayed_.most += count * 2 * std::max(channels(0).most, 4 * island.ranks);
            connections_ += channels_of_whole_job(island) * shm_hops(island) * count;
        }
    }

    SharedMemoryNeed conclude() {
        const auto pool = static_cast<double>(plan_->behaviour.proxy_pool);
        add_to_need(pools_, std::ceil(pool / page) * page, "proxy pool");
        if (connections_.most + relayed_.most > 0 && !at_best(plan_->local.cumem_host)) {
            const std::int64_t buffer = plan_->settings.number("NCCL_BUFFSIZE", default_buffer);
            add_to_need(connections_, static_cast<double>(buffer > 0 ? buffer : default_buffer) + other_buffers,
                        "buffer");
            bookkeeping_ += connections_.most * padding;
            add_to_need(relayed_, relayed_buffer, "buffer");
        }
        // The first rank keeps a table for NVLS there, so a full /dev/shm stops even a job that has only NVLink.
        const bool has_nvls_table =
            plan_->nvls.known() && plan_->nvls->is_on() && !attempt([&] { return plan_->uses_mnnvl(); }).value_or(true);
        if (has_nvls_table && bytes_.least == 0) {
            bytes_.least = page;
            need_.parts.emplace_back("a table for NVLS");
        }
        need_.bytes = {as_size(bytes_.least), as_size(bytes_.most + bookkeeping_)};
        return need_;
    }

private:
    bool at_best(const Fact<bool>& saves_memory) {
        if (!saves_memory.known()) need_.may_be_more = Unknown{saves_memory.reason()};
        return saves_memory.value_or(true);
    }

    void find_islands(bool between_nodes) {
        const auto ranks = static_cast<double>(plan_->local_ranks());
        const bool p2p = at_best(plan_->local.p2p);
        const Routes* routes = plan_->routes.if_known();
        if (routes == nullptr) need_.may_be_more = Unknown{plan_->routes.reason()};
        if (routes != nullptr && routes->doubt_of_adapters && (between_nodes || !p2p))
            need_.may_be_more = routes->doubt_of_adapters;
        if (routes != nullptr && !routes->islands.empty() && plan_->sees_every_rank()) {
            islands_ = mapped(routes->islands, [&](const Island& island) { return shape_of(*routes, island); });
            shm_joins_islands_ = islands_.size() > 1 && !routes->uses(Carrier::net);
            return;
        }
        // The GPUs of the other ranks are taken to be like those that this one sees.
        const bool has_own_adapter = routes != nullptr && !routes->islands.empty() &&
                                     shape_of(*routes, routes->islands.front()).heads > 0 &&
                                     routes->adapters.size() >= static_cast<std::size_t>(ranks);
        islands_ = {
            {.ranks = ranks, .heads = has_own_adapter ? ranks : 0, .p2p_groups = p2p ? 1 : ranks, .all_nvlink = p2p}};
    }

    double channel_limit() const {
        std::int64_t limit = most_channels;
        for (const char* name : {"NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS"})
            if (const std::int64_t value = plan_->settings.number(name, 0); value > 0) limit = std::min(limit, value);
        return static_cast<double>(limit);
    }

    /// Through host memory the search finds a ring for each 30 GB/s or so, and each is doubled.
    Range channels(double speed) const {
        constexpr double speed_of_ring = 30;
        const auto fewest = static_cast<double>(std::clamp<std::int64_t>(
            std::max(plan_->settings.number("NCCL_MIN_NCHANNELS", 0), plan_->settings.number("NCCL_MIN_CTAS", 0)), 0,
            most_channels));
        const double most = 2 * std::max(2.0, std::ceil(speed / speed_of_ring));
        return {std::max(fewest, std::min(2.0, channel_limit())), std::max(fewest, std::min(most, channel_limit()))};
    }

    Range channels_of_whole_job(const IslandShape& island) const {
        Range of_rings = channels(networked_ || island.fastest_shm <= 0 ? 0 : island.slowest_shm);
        // Between the islands of one node the search may settle for a slow ring through each adapter.
        if (islands_.size() > 1) of_rings.most = std::max(of_rings.most, std::min(2 * island.heads, channel_limit()));
        const bool has_nvls = plan_->nvls.known() && plan_->nvls->is_on() && plan_->gpus.known();
        if (!has_nvls || !plan_->behaviour.rings_have_nvls_channels) return of_rings;
        const bool blackwell = plan_->gpus->used.front().compute_capability.value_or({}) >= Version{10};
        const auto most_blocks = static_cast<double>(plan_->settings.number("NCCL_MAX_CTAS", most_channels));
        return {std::max(of_rings.least, std::min(most_blocks, 16.0)),
                std::max(of_rings.most, std::min(most_blocks, blackwell ? 32.0 : 16.0))};
    }

    /// A ring closes on one node. Between nodes it leaves by the network, and a tree goes the other way too.
    Range shm_hops(const IslandShape& island) const {
        const double gaps = island.p2p_groups - 1;
        if (gaps < 1) return {};
        if (!networked_) return {gaps + 1, 2 * gaps + (gaps > 1 ? 2 : 0)};
        const bool has_tree = plan_->settings.find("NCCL_ALGO") == nullptr;
        return {has_tree ? 2 * gaps : gaps, 2 * gaps + (gaps > 1 ? 1 : 0)};
    }

    /// With lazy connection only a rank that sends or receives over the network makes one.
    Range pools_in(const IslandShape& island) const {
        if (!lazy_) return {island.ranks, island.ranks};
        if (!networked_) return island.has_neighbours_over_network ? Range{2, std::min(island.ranks, 4.0)} : Range{};
        const double ends_of_ring = island.relays && island.all_nvlink ? 1 : 2;
        // All of NCCL's nodes get as many rings as the poorest.
        const double fewest_heads = std::ranges::min(mapped(islands_, &IslandShape::heads));
        const double heads = island.all_nvlink ? std::min(fewest_heads, channel_limit()) : 0;
        const double least = std::min(island.ranks, std::max(heads, ends_of_ring));
        // A ring and a tree have four ends between them.
        return {least, std::min(island.ranks, 4 * least)};
    }

    Range pools_of_whole_job() const {
        Range pools;
        for (const IslandShape& island : islands_) pools += pools_in(island);
        if (!lazy_ || !shm_joins_islands_) return pools;
        // Only the two ends of the node's part of a ring are sure to use the network.
        return between_nodes_ ? Range{2, pools.most} : Range{};
    }

    void add_part_of_node(const CommunicatorGroup& group) {
        const double ranks = static_cast<double>(group.count) * group.local_gpus;
        const bool leaves_node = networked_ && group.spans_job;
        if (!lazy_ || (leaves_node && group.local_gpus == 1))
            pools_ += {ranks, ranks};
        else if (leaves_node || islands_.size() > 1)
            pools_ += {leaves_node ? static_cast<double>(group.count) : 0, ranks};
        if (group.local_gpus < 2 || all(islands_, [](const IslandShape& island) { return island.p2p_groups < 2; }))
            return;
        const bool has_no_p2p = islands_.size() == 1 && islands_.front().p2p_groups == islands_.front().ranks;
        const double hops = ranks - static_cast<double>(group.count);
        const double speed = std::ranges::max(mapped(islands_, &IslandShape::fastest_shm));
        connections_ += channels(speed) * Range{has_no_p2p ? ranks : 0, std::max(ranks, 2 * hops)};
    }

    void add_to_need(const Range& count, double each, const char* what) {
        bytes_ += count * each;
        if (count.least > 0)
            need_.parts.push_back(sformat("{} for {} of {}", size_text(as_size(count.least * each)),
                                          counted(as_size(count.least), what), size_text(as_size(each))));
    }

    const Plan* plan_;
    bool between_nodes_;
    SharedMemoryNeed need_;
    std::vector<IslandShape> islands_;
    bool lazy_ = true;
    bool networked_ = false;
    bool shm_joins_islands_ = false;
    Range pools_;
    Range connections_; ///< through shared memory
    Range relayed_;
    Range bytes_;
    double bookkeeping_ = 0;
};

} // namespace

SharedMemoryNeed estimate_shared_memory(const Facts& facts, const Plan& plan, bool between_nodes) {
    if (plan.local_ranks() < 2 && !between_nodes) return {};
    Estimate estimate(plan, between_nodes);
    for (const CommunicatorGroup& group : all_communicators(facts.job, plan)) estimate.add(group);
    SharedMemoryNeed need = estimate.conclude();
    if (between_nodes && facts.job.communicators > 1)
        need.parts.emplace_back("--communicators are taken to span nodes; give those within one node as --mesh");
    return need;
}

SharedMemoryNeed estimate_shared_memory(const Facts& facts, const Plan& plan) {
    const bool by_nvlink = attempt([&] { return plan.joins_nodes_by_nvlink(); }).value_or(false);
    return estimate_shared_memory(facts, plan, plan.shape.spans_nodes() && !by_nvlink);
}

} // namespace preflight
