#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_slow_port {

/// Older EFA drivers say this whatever the adapter.
bool has_efa_default_rate(const Port& port) { return port.adapter->efa && port.link.rate == 100; }

Outcome run(const Input& in) {
    const auto active = filtered(fabric_ports(in.plan), &Port::active_and_admitted);
    // The yardstick is the other rails, of all GPUs: a fast storage port is no reason to call them slow.
    std::int64_t wanted = in.profile.adapter_rate.value_or(0);
    for (const RailGroup& group :
         rail_groups(in.plan, in.plan.gpus.known() ? in.plan.gpus->granted : in.plan.networked_gpus(), active))
        for (const Port& port : group.ports) wanted = std::max<std::int64_t>(wanted, port.link.rate);
    const auto is_in_doubt = [&](const Port& port) {
        return port.link.rate == 0 || (port.link.rate < wanted && has_efa_default_rate(port));
    };
    // A rail that is down is another check's, and does not make a rail of the slow port beside it.
    const auto slow = lost_rails(in.plan, filtered(fabric_ports(in.plan), &Port::admitted), [&](const Port& port) {
        return !port.active() || port.link.rate >= wanted || is_in_doubt(port);
    });
    if (slow.empty() && any(active, is_in_doubt)) throw Unknown{"a port's rate cannot be read"};
    if (slow.empty()) return passed();
    return Finding{
        .severity = in.if_networked(Severity::warn),
        .owner = Owner::node,
        .subjects = subjects_of(slow),
        .affects = {Subject::of(Aspect::adapter_rate)},
        .message = sformat(
            "{}, where {} {} Gb/s. Every collective will wait for the slowest rail.",
            prose_list(mapped(
                slow, [](const Port& port) { return sformat("{} runs at {} Gb/s", port.label(), port.link.rate); })),
            in.profile.adapter_rate == wanted ? "the profile expects" : "other rails run at", wanted),
        .fix = "reseat or replace the cable, and check the speed set on the switch port",
        .repair = repair_of(slow, in)};
}

const Registration registration({
    .id = "rdma.slow-port",
    .summary = "A rail runs slower than the others, or than the profile says",
    .explanation = "A collective goes at the speed of its slowest rail. Slow ports that no GPU depends on, such as "
                   "those for storage, raise nothing. Older EFA drivers report 100 Gb/s for every adapter, so that "
                   "rate proves nothing there.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma.filter-matches-more", "rdma.mixed-link-layers"},
    .traits = {Aspect::rails},
    .lessens_hardware = true,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_slow_port
