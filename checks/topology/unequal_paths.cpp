#include "engine/check.h"

namespace preflight::topology_unequal_paths {

/// The GPUs that have P2P with none of the others, or else all that lack it with one.
Subjects culprits(const std::vector<JobGpu>& gpus) {
    const auto peers_lost = [&](const JobGpu& gpu) {
        const std::vector<int> lost = gpu.nvml().peers_without_p2p.value_or({});
        return count_of(gpus, [&](const JobGpu& peer) { return contains(lost, peer.index); });
    };
    std::vector<JobGpu> blamed = filtered(gpus, [&](const JobGpu& gpu) { return peers_lost(gpu) + 1 == gpus.size(); });
    if (blamed.empty()) blamed = filtered(gpus, [&](const JobGpu& gpu) { return peers_lost(gpu) > 0; });
    return mapped(blamed, [](const JobGpu& gpu) { return Subject::nvlinks_of(gpu.index); });
}

/// P2P is off, and rightly, on a GPU in MIG mode or one that the fabric has yet to take in.
bool should_have_p2p(const JobGpu& gpu) {
    const FabricState fabric = gpu.nvml().fabric.value_or({}).state;
    return !gpu.nvml().mig.value_or(false) && fabric != FabricState::not_started && fabric != FabricState::in_progress;
}

std::string pair_text(const JobGpu& a, const JobGpu& b) { return sformat("{}-{}", a.index, b.index); }

Strings pairs_that_stop_nccl(const Plan& plan) {
    const std::vector<JobGpu>& gpus = plan.gpus->used;
    Strings pairs;
    for (const auto& [a, b] : plan.routes->stopping_pairs)
        if (should_have_p2p(gpus[a]) && should_have_p2p(gpus[b])) pairs.push_back(pair_text(gpus[a], gpus[b]));
    return pairs;
}

/// Empty on a PCIe machine that has no P2P at all, which is a design.
Strings near_pairs_without_p2p(const Plan& plan) {
    const std::vector<JobGpu>& gpus = plan.gpus->used;
    const auto cpu_of = [&](const JobGpu& gpu) {
        return plan.tree.cpu_of(plan.tree.find_device(gpu.address).value_or(0));
    };
    Strings broken;
    bool some_work = false;
    for (const JobGpu& a : gpus)
        for (const JobGpu& b : gpus) {
            if (a.index >= b.index) continue;
            const bool works = !contains(*a.nvml().peers_without_p2p, b.index);
            const bool near = nvlinks_up(a) > 0 || (a.pci != nullptr && b.pci != nullptr && cpu_of(a) == cpu_of(b));
            some_work |= works;
            if (!works && near && should_have_p2p(a) && should_have_p2p(b)) broken.push_back(pair_text(a, b));
        }
    return some_work || any(gpus, behind_nvswitch) ? broken : Strings();
}

Outcome run(const Input& in) {
    const std::vector<JobGpu>& gpus = in.plan.gpus->used;
    if (gpus.size() < 2) return not_applicable("the job has one GPU here");
    const char* fix = "compare nvidia-smi topo -p2p r with a good node, and reset the GPUs";
    if (const Strings pairs = pairs_that_stop_nccl(in.plan); !pairs.empty())
        return Finding{.severity = Severity::fail,
                       .owner = Owner::node,
                       .subjects = culprits(gpus),
                       .message =
                           sformat("The GPU pairs {} have NVLink and no P2P. NCCL will stop with \"P2P is disabled "
                                   "between NVLINK connected GPUs\".",
                                   prose_list(pairs)),
                       .fix = fix};
    if (const Strings pairs = near_pairs_without_p2p(in.plan); !pairs.empty())
        return Finding{.severity = Severity::warn,
                       .owner = Owner::node,
                       .subjects = culprits(gpus),
                       .message = sformat("The GPU pairs {} have no P2P. NCCL will go through host memory there.",
                                          prose_list(pairs)),
                       .fix = fix};
    const Routes& routes = *in.plan.routes;
    const bool bridged = !any(gpus, behind_nvswitch) &&
                         routes.any_pair([](const PeerRoute& peer) { return peer.path.type == PathType::nvl; }) &&
                         routes.any_pair([](const PeerRoute& peer) { return peer.path.type >= PathType::pix; });
    if (!bridged || !in.profile.recognised_as.empty() || in.profile.nvlinks > 0) return passed();
    return Finding{.severity = Severity::info,
                   .owner = Owner::node,
                   .subjects = {Subject::every(Subject::Kind::nvlinks)},
                   .message = "These GPUs have NVLink and no NVSwitch, and some pairs have only PCIe between them.",
                   .fix = "keep the most talkative groups on linked GPUs, which ncclpreflight topo shows",
                   .background = true,
                   .is_caveat = true};
}

const Registration registration({
    .id = "topology.unequal-paths",
    .summary = "Some pairs of the job's GPUs have a worse path than others",
    .explanation = "NCCL refuses to start if GPUs that have NVLink have no P2P. Otherwise a ring runs at the speed of "
                   "its slowest hop, so P2P that works for some pairs and not for others is a fault if the GPUs share "
                   "a CPU. NVLink bridges between pairs are a design, and only a note.",
    .scope = Scope::node,
    .needs = need::gpus,
    .may_read = need::variables,
    .caused_by = {"topology.nvlink-down", "gpu.mig-enabled", "gpu.lost"},
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::topology_unequal_paths
