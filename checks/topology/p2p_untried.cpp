#include "topology/untried_p2p.h"

namespace preflight::topology_p2p_untried {

Outcome run(const Input& in) {
    const std::vector<PeerPair> pairs = untried_pcie_pairs(in);
    if (pairs.empty() && !in.plan.sees_every_rank() && in.plan.local_ranks() > 1 &&
        !all(in.plan.gpus->used, behind_nvswitch))
        throw Unknown{"the GPUs of this node's other ranks are not visible here"};
    if (pairs.empty()) return passed();
    const std::string between = pairs.size() == 1 ? pairs.front().text() : counted(pairs.size(), "pair") + " of GPUs";
    return Finding{.severity = Severity::info,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::pcie)},
                   .message = sformat("NCCL will use P2P over PCIe between {}, and that is untried. On some boards and "
                                      "drivers it is advertised and can hang; only --live can tell.",
                                      between),
                   .fix = how_to_settle_p2p(in),
                   .is_caveat = true};
}

const Registration registration({
    .id = "topology.p2p-untried",
    .summary = "The job will use P2P over PCIe, and nothing has tried it",
    .explanation = "The driver says whether two GPUs may use P2P, and not whether it works. A chipset, a hypervisor or "
                   "a driver release can break it with no sign that can be read, and the job then hangs at its first "
                   "collective. Pairs on NVLink do not count, nor do those that --live has copied between.",
    .needs = need::variables + need::gpus,
    .may_read = need::rails,
    .caused_by = {"topology.p2p-small-bar1", "live.peer-copy"},
    .run = run,
});

} // namespace preflight::topology_p2p_untried
