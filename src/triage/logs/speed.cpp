#include "triage/logs/speed.h"

#include "plan/graph/link_speeds.h"
#include "plan/speed_model.h"

namespace preflight::triage {
namespace {

/// A GPU that comes on boards with NVSwitches.
struct BoardGpu {
    std::string_view name; ///< a part of CUDA's, so that H20 stands for H200 too
    Version compute_capability;
    int nvlinks = 0;
    int usual_rate = 0; ///< Gb/s of its rail
    int pcie = 0;       ///< GT/s
};

const BoardGpu* board_gpu(const std::string& name) {
    static const std::vector<BoardGpu> table = {{"A100-SXM", {8}, 12, 200, 16},       {"A800-SXM", {8}, 8, 200, 16},
                                                {"H100 80GB HBM3", {9}, 18, 400, 32}, {" H800", {9}, 8, 400, 32},
                                                {" H20", {9}, 18, 400, 32},           {" B200", {10}, 18, 400, 32},
                                                {" B300", {10, 3}, 18, 400, 64}};
    if (has_text(name, "NVL") || has_text(name, "PCIe")) return nullptr;
    return first(table, [&](const BoardGpu& gpu) { return has_text(name, gpu.name); });
}

/// Those of the node that has fewest; 0 if the logs do not list them.
int fewest_rails(const Choices& choices, const Setup& setup) {
    if (setup.transport != "ib" || choices.rails.empty()) return 0;
    return std::ranges::min(mapped(choices.rails, [](const auto& node) { return node.second; }));
}

/// Many sound nodes have a rail for every second GPU.
bool lacks_rails(const Choices& choices, const Setup& setup, int gpus) {
    const int rails = fewest_rails(choices, setup);
    const bool is_odd_node = any(choices.rails, [&](const auto& node) { return node.second > rails; });
    return rails > 0 && rails < gpus && (2 * rails < gpus || is_odd_node || choices.variables.contains("NCCL_IB_HCA"));
}

Strings network_causes(const Choices& choices, const Setup& setup, int gpus) {
    Strings causes;
    if (setup.transport == "socket") causes.emplace_back("TCP sockets between the nodes");
    if (lacks_rails(choices, setup, gpus)) {
        const std::string* filter = lookup(choices.variables, "NCCL_IB_HCA");
        causes.push_back(sformat("{} for the {} GPUs of a node{}", counted(fewest_rails(choices, setup), "rail"), gpus,
                                 filter != nullptr ? " (NCCL_IB_HCA=" + *filter + ")" : ""));
    }
    if (setup.transport == "ib" && choices.staged_channels > 0)
        causes.push_back(sformat("{} of {} network channels without GPUDirect RDMA", choices.staged_channels,
                                 choices.staged_channels + choices.direct_channels));
    return causes;
}

/// These are often meant, and often cost nothing, so they count only where the job was seen to be slow.
Strings chosen_causes(const Choices& choices) {
    Strings causes;
    for (const auto& [name, value] : choices.variables) {
        const std::string setting = sformat("{}={}", name, value);
        if (is_one_of(name, {"NCCL_ALGO", "NCCL_PROTO"}) ||
            is_one_of(setting, {"NCCL_NVLS_ENABLE=0", "NCCL_P2P_DISABLE=1"}))
            causes.push_back(setting);
    }
    if (!choices.channel_cap.empty()) causes.push_back(choices.channel_cap);
    if (choices.nvls_fell_back) causes.emplace_back("a failed multicast bind, which turned NVLS off");
    return causes;
}

class SpeedJudge {
public:
    SpeedJudge(const Choices& choices, const Setup& setup, const BoardGpu& gpu)
        : choices_(&choices), setup_(&setup), run_(&choices.all_reduce), gpu_(&gpu),
          behaviour_(behaviour_of(
              Version::parse_prefix(setup.releases.empty() ? "" : setup.releases.front()).value_or(newest_source))),
          gpus_(run_->ranks / run_->nodes), rails_(fewest_rails(choices, setup)),
          rate_(choices.rail_rate > 0 && rails_ > 0 ? choices.rail_rate : gpu.usual_rate) {}

    SpeedVerdict verdict() const {
        const int rails = rails_ == 0 || lacks_rails(*choices_, *setup_, gpus_) ? gpus_ : std::min(rails_, gpus_);
        SpeedVerdict verdict{.busbw = run_->busbw, .bytes = run_->bytes, .expected = modelled(node_with(rails))};
        const bool is_sure_of_rails = run_->nodes == 1 || (rails_ > 0 && choices_->rail_rate > 0);
        const std::string yardstick = sformat(
            "{} GB/s with {}, where about {} is modelled for {} x {} on {}{}", speed_text(run_->busbw),
            size_text(run_->bytes), speed_text(verdict.expected), run_->ranks, run_->gpu,
            counted(run_->nodes, "NVSwitch node"),
            run_->nodes == 1 ? ""
                             : sformat(" with {} x {} Gb/s{}", rails, rate_, is_sure_of_rails ? "" : " (assumed)"));
        if (is_sound(verdict.expected)) {
            verdict.pace = Pace::normal;
            verdict.text = yardstick + ".";
            return verdict;
        }
        verdict.causes = causes();
        verdict.pace = is_sure_of_rails || !verdict.causes.empty() ? Pace::slow : Pace::low;
        verdict.text = sformat("{}. {}", yardstick, explanation(verdict));
        return verdict;
    }

private:
    SpeedInputs node_with(int rails) const {
        const double speed = rate_ / 8.0;
        const auto count = static_cast<std::size_t>(rails);
        return {.gpu = gpu_->compute_capability,
                .nodes = run_->nodes,
                .gpus = gpus_,
                .nvlink = gpu_->nvlinks * nvlink_speed(gpu_->compute_capability),
                .rails = std::vector(count, Path{PathType::pix, speed}),
                .pcie = gpus_ * pcie_speed(gpu_->pcie, 0),
                .heads = std::vector(count, speed)};
    }

    double modelled(const SpeedInputs& inputs) const { return modelled_busbw(inputs, behaviour_, run_->bytes); }
    bool is_sound(double expected) const {
        return run_->busbw >= least_sound_share(run_->nodes, run_->bytes) * expected;
    }

    Strings causes() const {
        Strings causes = run_->nodes > 1 ? network_causes(*choices_, *setup_, gpus_) : Strings();
        append(causes, chosen_causes(*choices_));
        return causes;
    }

    std::string explanation(const SpeedVerdict& verdict) const {
        if (!verdict.causes.empty()) {
            std::string text = sformat("The logs show {}.", prose_list(verdict.causes));
            if (run_->nodes > 1 && lacks_rails(*choices_, *setup_, gpus_))
                text += sformat(" With {}, about {} is modelled.", counted(rails_, "rail"),
                                speed_text(modelled(node_with(rails_))));
            return text;
        }
        if (verdict.pace == Pace::low)
            return "Fewer or slower rails would explain it; NCCL_DEBUG=INFO with NCCL_DEBUG_SUBSYS=INIT,NET shows "
                   "them.";
        SpeedInputs without_nvls = node_with(gpus_);
        without_nvls.algorithms = {"Ring", "Tree"};
        if (run_->nodes == 1 && is_sound(modelled(without_nvls)))
            return "That is the speed without NVLS; `ncclpreflight` on the node says whether it is on.";
        return sformat("Nothing in the logs explains it; run `ncclpreflight --live{}` there.",
                       run_->nodes > 1 ? " --cluster" : "");
    }

    const Choices* choices_;
    const Setup* setup_;
    const TestedAllReduce* run_;
    const BoardGpu* gpu_;
    ReleaseBehaviour behaviour_;
    int gpus_; ///< of each node, as are the rails
    int rails_;
    int rate_; ///< Gb/s
};

} // namespace

std::optional<SpeedVerdict> judge_speed(const Choices& choices, const Setup& setup, bool several_nodes) {
    constexpr std::uint64_t least_bytes = 128 << 20;
    const TestedAllReduce& run = choices.all_reduce;
    const BoardGpu* gpu = run.nodes > 0 && run.ranks % run.nodes == 0 ? board_gpu(run.gpu) : nullptr;
    if (gpu != nullptr && run.bytes >= least_bytes) return SpeedJudge(choices, setup, *gpu).verdict();

    const int gpus = run.nodes > 0 ? run.ranks / run.nodes : choices.local_ranks;
    const Strings causes = several_nodes ? network_causes(choices, setup, gpus) : Strings();
    if (!causes.empty())
        return SpeedVerdict{
            .pace = Pace::hindered, .causes = causes, .text = sformat("the logs show {}.", prose_list(causes))};
    if (gpu == nullptr) return std::nullopt;
    return SpeedVerdict{
        .busbw = run.busbw,
        .bytes = run.bytes,
        .text = sformat("a message of {} mostly measures latency; run the test with -e 8G.", size_text(run.bytes))};
}

} // namespace preflight::triage
