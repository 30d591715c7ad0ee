#include "engine/check.h"
#include "preconditions.h"
#include "rdma/ports.h"

namespace preflight::rdma_filter_drops_rail {

Outcome run(const Input& in) {
    const Setting* filter = in.setting("NCCL_IB_HCA");
    const NetworkPlan& network = *in.plan.network;
    const std::vector<Port> used = network.used_ports();
    // Leaving out ports that are slower or of another kind is what the variable is for.
    const auto as_good = filtered(network.ports, [&](const Port& port) {
        return port.active() && port.verbs != nullptr && has_gids(port) &&
               (used.empty() || any(used, [&](const Port& other) {
                    return other.link.link_layer == port.link.link_layer && other.link.rate <= port.link.rate;
                }));
    });
    const bool none = !any(network.ports, &Port::admitted);
    const auto dropped = none ? as_good : lost_rails(in.plan, as_good, &Port::admitted);
    if (dropped.empty()) return passed();

    std::vector<Cure> cures = withdrawal_of(*filter);
    if (network.filter.excludes && !network.filter.exact)
        cures.insert(cures.begin(), {.set = {{filter->name, "^=" + filter->value.substr(1)}}});
    if (none) cures.push_back({.set = {{filter->name, hca_list("=", filtered(fabric_ports(in.plan), &Port::active))}}});
    return Finding{.severity = severity_of_lost_ports(in),
                   .owner = Owner::job,
                   .subjects = {Subject::variable(filter->name)},
                   .affects = spoiled_by_loss_of(dropped, in),
                   .message = sformat("{} {}. {}", filter->describe(),
                                      none ? "matches no adapter" : "leaves out " + port_list(dropped),
                                      harm_of_lost_ports(in)),
                   .evidence = {"this node has " + port_list(network.ports)},
                   .fix = how_to_withdraw(*filter) +
                          ", since NCCL pairs GPUs with adapters by itself, or list every rail after an =",
                   .cures = cures};
}

const Registration registration({
    .id = "rdma.filter-drops-rail",
    .summary = "NCCL_IB_HCA leaves out ports that the job's GPUs need",
    .explanation = "A filter that matches nothing sends NCCL to TCP sockets without an error. One that names a "
                   "single adapter confines the whole node to it. Entries are prefixes unless the list starts with "
                   "=, so ^mlx5_1 also removes mlx5_10.",
    .needs = need::rails,
    .applies = {ports_matter(), is_set("NCCL_IB_HCA")},
    .traits = {Aspect::rails},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_filter_drops_rail
