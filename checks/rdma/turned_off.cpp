#include "engine/check.h"
#include "preconditions.h"
#include "rdma/ports.h"

namespace preflight::rdma_turned_off {

Outcome run(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    const Setting* cause = in.setting(network.ib_disabled ? "NCCL_IB_DISABLE" : "NCCL_NET");
    const auto idle = filtered(network.ports, [&](const Port& port) {
        return port.active() && port.verbs != nullptr && port.admitted && !(port.adapter->efa && network.ib_disabled);
    });
    if (network.transport != Transport::socket || cause == nullptr || idle.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::job,
                   .subjects = {Subject::variable(cause->name)},
                   .message = sformat("{} makes NCCL use TCP sockets, many times slower than the {} that it could use.",
                                      cause->describe(), counted(idle.size(), "active RDMA port")),
                   .fix = how_to_withdraw(*cause),
                   .cures = withdrawal_of(*cause)};
}

const Registration registration({
    .id = "rdma.turned-off",
    .summary = "The job turns off an RDMA network that works",
    .explanation = "NCCL_IB_DISABLE turns off RoCE as well as InfiniBand, and is often left over from debugging. It "
                   "is not needed where there is no adapter.",
    .needs = need::network,
    .applies = {may_use_network()},
    .traits = {Aspect::rails},
    .run = run,
});

} // namespace preflight::rdma_turned_off
