#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_filter_matches_more {

Outcome run(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    if (network.filter.entries.empty() || network.filter.exact || network.filter.excludes) return passed();
    const auto is_whole_name = [&](const NameFilter::Entry& entry) {
        return any(network.ports, [&](const Port& port) { return port.adapter->name == entry.name; });
    };
    if (!all(network.filter.entries, is_whole_name)) return passed(); // a prefix was meant
    NameFilter exact = network.filter;
    exact.exact = true;
    const auto is_meant = [&](const Port& port) { return exact.admits(port.adapter->name, port.link.number); };
    const auto meant = filtered(network.used_ports(), is_meant);
    const auto extra = filtered(network.used_ports(), std::not_fn(is_meant));
    if (extra.empty()) return passed();

    const bool alike = all(extra, [&](const Port& port) {
        return any(meant, [&](const Port& m) {
            return m.link.rate <= port.link.rate && m.link.link_layer == port.link.link_layer;
        });
    });
    const Setting& filter = *in.setting("NCCL_IB_HCA");
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::job,
                   .subjects = {Subject::variable(filter.name)},
                   .affects = spoiled_by_use_of(extra),
                   .message = sformat(
                       "The entries of NCCL_IB_HCA are prefixes, so NCCL will also use {}, which may {}.",
                       port_list(extra), alike ? "lead to another network" : "slow the job or lead to another network"),
                   .evidence = {filter.describe()},
                   .fix = "start the list with =, which makes every entry exact",
                   .cures = {{.set = {{filter.name, "=" + filter.value}}}}};
}

const Registration registration({
    .id = "rdma.filter-matches-more",
    .summary = "An entry of NCCL_IB_HCA also matches adapters with longer names",
    .explanation = "Entries are prefixes unless the list starts with =, so mlx5_1 and mlx5_1:1 also select mlx5_10 "
                   "and mlx5_11, which are often slower storage adapters.",
    .needs = need::network,
    .applies = {ports_matter()},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_filter_matches_more
