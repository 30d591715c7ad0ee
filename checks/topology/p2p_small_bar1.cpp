#include "topology/untried_p2p.h"

namespace preflight::topology_p2p_small_bar1 {

Outcome run(const Input& in) {
    std::vector<const JobGpu*> small;
    for (const PeerPair& pair : untried_pcie_pairs(in))
        for (const JobGpu* gpu : {pair.one, pair.other})
            if (has_text(gpu->name, "GeForce") && *gpu->nvml().bar1 < gpu->nvml().memory->total) add_once(small, gpu);
    if (small.empty()) return passed();
    const JobGpu& gpu = *small.front();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = mapped(small, [](const JobGpu* each) { return Subject::gpu(each->index); }),
                   .affects = {Subject::of(Aspect::pcie)},
                   .message =
                       sformat("The driver advertises P2P for {}, but a peer can reach only {} (BAR1) of {}'s {}. "
                               "NCCL will use P2P, and can hang or compute wrong results.",
                               counted(small.size(), "GeForce card"), size_text(*gpu.nvml().bar1), gpu.label(),
                               size_text(gpu.nvml().memory->total)),
                   .fix = how_to_settle_p2p(in) + ". The lasting repair is a driver that does not advertise P2P on "
                                                  "these cards or, for one that is patched to offer it, Resizable BAR"};
}

const Registration registration({
    .id = "topology.p2p-small-bar1",
    .summary = "GeForce cards advertise P2P with a BAR1 smaller than their memory",
    .explanation = "NVIDIA does not support P2P over PCIe on GeForce cards, but some drivers have advertised it, and "
                   "jobs then hang. Drivers that are patched to offer it need all of the card's memory in BAR1. "
                   "With --live, a real copy decides instead.",
    .needs = need::variables + need::gpus,
    .may_read = need::rails,
    .run = run,
});

} // namespace preflight::topology_p2p_small_bar1
