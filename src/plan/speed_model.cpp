#include "plan/speed_model.h"

#include <array>
#include <cmath>

namespace preflight {
namespace {

/// NCCL's constants for one generation of GPUs. Its ceilings are for one channel: on one node, on two and on more.
struct GpuGeneration {
    using Ceilings = std::array<double, 3>;

    std::vector<double> steps_within; ///< the speeds that a channel may have
    std::vector<double> steps_between;
    double ll = 0; ///< the ceiling of all channels on one node
    Ceilings ring_ll128{};
    Ceilings tree_ll128{};
    Ceilings tree{};
    Ceilings nvls_tree{};
    double nvls_efficiency = 0;
};

GpuGeneration generation_of(Version gpu, const ReleaseBehaviour& behaviour) {
    if (gpu >= Version{10})
        return {.steps_within = {90, 80, 70, 60, 50, 40, 30, 24, 20, 18},
                .steps_between = {96, 48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12},
                .ll = 282,
                .ring_ll128 = behaviour.blackwell_ring_ll128,
                .tree_ll128 = behaviour.blackwell_tree_ll128,
                .tree = behaviour.blackwell_tree,
                .nvls_tree = behaviour.blackwell_nvls_tree,
                .nvls_efficiency = 0.74};
    if (gpu >= Version{9})
        return {.steps_within = {60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3},
                .steps_between = {48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12},
                .ll = 141,
                .ring_ll128 = {36.7, 36.7, 36.7},
                .tree_ll128 = {36.7, 36.7, 29},
                .tree = {38.7, 41.4, 36},
                .nvls_tree = {0, 57.7, 45.5},
                .nvls_efficiency = 0.85};
    const bool ampere = gpu >= Version{8};
    return {.steps_within = {40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
            .steps_between = {48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12},
            .ll = ampere ? 87.7 : 39,
            .ring_ll128 = {20, 20, 20},
            .tree_ll128 = {20, 20, 20},
            .tree = ampere ? GpuGeneration::Ceilings{24, 23.6, 17.8} : GpuGeneration::Ceilings{26.5, 18.5, 10}};
}

/// In microseconds.
struct Latencies {
    double start = 0;
    double within = 0; ///< of one step
    double between = 0;
};

struct Channels {
    int count = 0;
    double speed = 0;

    double total() const { return count * speed; }
};

int times_within(double capacity, double speed) { return static_cast<int>(capacity / speed + 1e-6); }

class SpeedModel {
public:
    SpeedModel(const SpeedInputs& in, const ReleaseBehaviour& behaviour, std::uint64_t bytes)
        : in_(&in), generation_(generation_of(in.gpu, behaviour)), rates_nvls_by_heads_(behaviour.rates_nvls_by_heads),
          bytes_(static_cast<double>(bytes)), ranks_(static_cast<double>(in.nodes) * in.gpus),
          column_(static_cast<std::size_t>(std::min(in.nodes, 3) - 1)), rings_(search_rings()) {}

    double best() const {
        double best = 0;
        for (const std::string& protocol : in_->protocols) {
            if (contains(in_->algorithms, "Ring")) best = std::max(best, ring(protocol));
            if (contains(in_->algorithms, "Tree")) best = std::max(best, tree(protocol));
        }
        if (generation_.nvls_efficiency == 0 || !contains(in_->protocols, "Simple")) return best;
        if (one_node()) return contains(in_->algorithms, "NVLS") ? std::max(best, nvls()) : best;
        return contains(in_->algorithms, "NVLSTree") ? std::max(best, nvls_tree()) : best;
    }

private:
    static constexpr int most_channels = 32;

    bool one_node() const { return in_->nodes == 1; }
    const std::vector<double>& steps() const {
        return one_node() ? generation_.steps_within : generation_.steps_between;
    }
    double step_below(double speed) const {
        const double* step = first(steps(), [&](double candidate) { return candidate <= speed + 1e-6; });
        return step != nullptr ? *step : 0;
    }
    double peer_speed() const { return in_->host_path > 0 ? in_->host_path : in_->nvlink; }
    /// A chain through the GPUs has one link less than it has GPUs, and they take turns at going without.
    double chain_capacity() const {
        if (in_->gpus == 1) return no_bottleneck;
        return in_->host_path > 0 ? in_->host_path : in_->nvlink * in_->gpus / (in_->gpus - 1);
    }

    /// NCCL takes a rail that leads through a CPU only if no nearer one carries a channel of this speed.
    int channels_on_rails(double speed) const {
        PathType farthest = PathType::net;
        for (const Path& rail : in_->rails)
            if (rail.speed >= speed) farthest = std::min(farthest, std::max(rail.type, PathType::pxn));
        int count = 0;
        int across_cpus = 0; // those rails share one link
        for (const Path& rail : in_->rails) {
            if (rail.type > farthest) continue;
            const int channels = times_within(rail.speed, speed);
            if (rail.type == PathType::sys)
                across_cpus = std::max(across_cpus, channels);
            else
                count += channels;
        }
        return std::min(count + across_cpus, times_within(in_->pcie, speed));
    }

    /// It walks down the steps, to half the speed of its best so far, and then splits fast channels in two.
    Channels search_rings() const {
        Channels best;
        for (const double speed : steps()) {
            if (speed < 0.49 * best.speed) break;
            int count = times_within(one_node() ? peer_speed() : chain_capacity(), speed);
            if (!one_node()) count = std::min(count, channels_on_rails(speed));
            if (const Channels found{std::min(count, most_channels), speed}; found.total() > best.total()) best = found;
        }
        const bool are_enough = in_->gpu > Version{8} && best.speed < 50 && best.count > 4;
        if (best.speed < 25 || are_enough) return best;
        return {std::min(2 * best.count, most_channels), best.speed / 2};
    }

    /// An NVLS channel has a GPU for its head. It loads that one's links twice, and each other's once.
    Channels search_heads() const {
        if (one_node()) {
            const int count = std::min(in_->gpus, most_channels);
            return {count, step_below(std::min(peer_speed(), in_->nvlink / (count + 1)))};
        }
        Channels best;
        for (const double speed : steps()) {
            if (speed < 0.49 * best.speed) break;
            const auto fast_enough = static_cast<int>(count_of(in_->heads, [&](double rail) { return rail >= speed; }));
            const int count = std::min(fast_enough, times_within(in_->nvlink, speed) - 1);
            if (count > best.count) best = {count, speed};
        }
        return best;
    }

    double after_latency(double busbw, double microseconds) const {
        const double moved = bytes_ * 2 * (ranks_ - 1) / ranks_;
        return busbw > 0 ? moved / (moved / busbw + microseconds * 1000) : 0;
    }

    double ll_ceiling() const {
        if (one_node()) return generation_.ll;
        if (in_->nodes == 2) return in_->amd ? 22.5 : 39;
        return in_->amd ? 19 : 20.4;
    }

    double ring(const std::string& protocol) const {
        double busbw = rings_.total();
        Latencies latency{8.4, one_node() ? 3.4 : 4.8, 19.6};
        if (protocol == "LL") {
            busbw = std::min(busbw / 2, ll_ceiling());
            latency = {6.6, one_node() ? 0.6 : 1, 2.7};
        } else if (protocol == "LL128") {
            busbw = std::min(busbw * 0.92, rings_.count * generation_.ring_ll128.at(column_));
            latency = {14, 1.9, 4};
        }
        return after_latency(busbw, latency.start + 2 * (ranks_ - in_->nodes) * latency.within +
                                        2 * (in_->nodes - 1) * latency.between);
    }

    /// On one node, the search gives up before it finds chains through three GPUs or more that leave no link to spare.
    double tree_speed_within() const {
        const double most = step_below(std::min(2 * rings_.speed, chain_capacity() / rings_.count));
        if (!one_node() || in_->gpus < 3 || in_->host_path > 0) return most;
        const auto fits = [&](double speed) {
            return speed <= most && times_within(in_->nvlink, speed) * in_->gpus > rings_.count * (in_->gpus - 1);
        };
        const double* found = first(steps(), fits);
        return std::max(found != nullptr ? *found : 0, rings_.speed);
    }

    /// Trees have as many channels as rings. On up to two nodes their speed is that within a node.
    double tree(const std::string& protocol) const {
        if (rings_.count == 0) return 0;
        const double within = tree_speed_within();
        const double speed = in_->nodes <= 2 && within > 0 ? within : rings_.speed;
        double busbw = rings_.count * std::min(speed * 0.92, generation_.tree.at(column_));
        Latencies latency{8.4, 4, 14};
        if (protocol == "LL") {
            busbw = std::min(busbw / 3.8, ll_ceiling());
            latency = {6.8, 0.6, 5};
        } else if (protocol == "LL128") {
            busbw =
                std::min(busbw * (one_node() ? 7.0 / 9 : 15.0 / 16), rings_.count * generation_.tree_ll128.at(column_));
            latency = {14, 1.25, 8.5};
        }
        if (is_tree_plain()) busbw *= 0.85;
        return after_latency(busbw * (ranks_ - 1) / ranks_,
                             latency.start + 2 * (in_->gpus - 1) * latency.within + 2 * depth() * latency.between);
    }

    /// Whether one GPU carries all of a channel's traffic with the network, and not two.
    bool is_tree_plain() const {
        if (in_->gpus == 1 || in_->gpu >= Version{10}) return true;
        if (in_->gpu < Version{9} || one_node()) return false;
        return in_->gpus > 4 || any(in_->rails, [](const Path& rail) { return rail.type <= PathType::pxn; });
    }

    double depth() const { return std::floor(std::log2(in_->nodes)); }

    /// `outwards` is the most that each channel passes on.
    double nvls_as_nccl_rates_it(const Channels& heads, double outwards) const {
        if (!rates_nvls_by_heads_) return heads.count * std::min(heads.speed, outwards) * 5 / 3 * (ranks_ - 1) / ranks_;
        if (heads.count < 2) return 0;
        const double each = 2 * generation_.nvls_efficiency * heads.speed * (heads.count - 1) / heads.count;
        return heads.count * std::min(each, outwards);
    }

    /// Each of n GPUs sends the message and an nth more. Published runs follow that more closely than they follow
    /// NCCL's steps, and gain nothing beyond eight GPUs. The figure stays near the best that NCCL expects of the node.
    double nvls() const {
        constexpr double most_above_nccl = 1.13;
        constexpr double latency = 25;
        const double by_nccl = nvls_as_nccl_rates_it(search_heads(), steps().front());
        if (in_->host_path > 0) return after_latency(by_nccl, latency);
        const double gpus = std::min(in_->gpus, 8);
        const double by_traffic = generation_.nvls_efficiency * in_->nvlink * 2 * (gpus - 1) / (gpus + 1);
        return after_latency(std::min(by_traffic, most_above_nccl * std::max(by_nccl, rings_.total())), latency);
    }

    double nvls_tree() const {
        const Channels heads = search_heads();
        double rail = no_bottleneck;
        for (const double speed : in_->heads)
            if (speed >= heads.speed) rail = std::min(rail, step_below(std::min(speed, 2 * heads.speed)));
        const double by_old_rule = in_->nodes == 2 ? rail : rail / 2;
        const double outwards = std::min(in_->nodes == 2 ? 2 * rail : rail, generation_.nvls_tree.at(column_));
        return after_latency(nvls_as_nccl_rates_it(heads, rates_nvls_by_heads_ ? outwards : by_old_rule),
                             25 + 2 * depth() * 20.9);
    }

    const SpeedInputs* in_;
    GpuGeneration generation_;
    bool rates_nvls_by_heads_;
    double bytes_;
    double ranks_;
    std::size_t column_; ///< of the ceilings
    Channels rings_;
};

} // namespace

double modelled_busbw(const SpeedInputs& inputs, const ReleaseBehaviour& behaviour, std::uint64_t bytes) {
    if (inputs.nodes < 1 || inputs.gpus < 1 || (inputs.nodes == 1 && inputs.gpus == 1)) return 0;
    return SpeedModel(inputs, behaviour, bytes).best();
}

double least_sound_share(int nodes, std::uint64_t bytes) {
    // Between nodes the model was up to 43% high at 256 MiB, and 2.5 times at 16 MiB.
    if (bytes < 256 << 20) return 0.25;
    if (bytes < 1 << 30) return 0.5;
    return nodes == 1 ? 0.8 : 0.7;
}

std::string speed_text(double busbw) { return busbw < 9.95 ? sformat("{:.1f}", busbw) : sformat("{:.0f}", busbw); }

} // namespace preflight
