#include "engine/check.h"
#include "preconditions.h"
#include "rdma/ports.h"

namespace preflight::rdma_turned_off {

Finding falls_to_sockets(const Input& in, const Setting& cause, const std::string& idle) {
    return {.severity = in.if_networked(Severity::warn),
            .owner = Owner::job,
            .subjects = {Subject::variable(cause.name)},
            .message = sformat("{} makes NCCL use TCP sockets, many times slower than the {} that it could use.",
                               cause.describe(), idle),
            .fix = how_to_withdraw(cause),
            .cures = withdrawal_of(cause)};
}

/// Before the queue, a profile says that there are adapters. A plugin would not heed NCCL_IB_DISABLE.
const Setting* cause_on_profile(const Input& in) {
    const Profile& machine = in.profile;
    if (!in.facts.foresight || in.plan.network.known() || !(machine.adapters > 0 || machine.link_layer)) return nullptr;
    const std::string network = lower(in.plan.settings.text("NCCL_NET"));
    if (network == "socket") return in.setting("NCCL_NET");
    const bool may_have_plugin =
        machine.link_layer == AdapterKind::efa || !network.empty() || in.setting("NCCL_NET_PLUGIN") != nullptr;
    return in.plan.settings.number("NCCL_IB_DISABLE", 0) != 0 && !may_have_plugin ? in.setting("NCCL_IB_DISABLE")
                                                                                  : nullptr;
}

Outcome run(const Input& in) {
    if (const Setting* cause = cause_on_profile(in)) return falls_to_sockets(in, *cause, "RDMA adapters");
    const NetworkPlan& network = *in.plan.network;
    const Setting* cause = in.setting(network.ib_disabled ? "NCCL_IB_DISABLE" : "NCCL_NET");
    const auto idle = filtered(network.ports, [&](const Port& port) {
        return port.active() && port.verbs != nullptr && port.admitted && !(port.adapter->efa && network.ib_disabled);
    });
    if (network.transport != Transport::socket || cause == nullptr || idle.empty()) return passed();
    return falls_to_sockets(in, *cause, counted(idle.size(), "active RDMA port"));
}

const Registration registration({
    .id = "rdma.turned-off",
    .summary = "The job turns off an RDMA network that works",
    .explanation = "NCCL_IB_DISABLE turns off RoCE as well as InfiniBand, and is often left over from debugging. It "
                   "is not needed where there is no adapter.",
    .needs = need::network,
    .applies = {may_use_network()},
    .traits = {Aspect::rails},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_turned_off
