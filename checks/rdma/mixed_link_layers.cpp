#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_mixed_link_layers {

Outcome run(const Input& in) {
    const auto is_roce = [](const Port& port) { return port.link.link_layer == LinkLayer::ethernet; };
    const auto is_mixed = [&](const std::vector<Port>& ports) { return any(ports, is_roce) && !all(ports, is_roce); };
    const std::vector<Port> used = in.plan.network->used_ports();
    if (!is_mixed(used)) return passed();
    const std::vector<Port>& rails = rails_in_use(in.plan);
    const bool keep_roce = 2 * count_of(rails, is_roce) > rails.size();
    const auto kept = filtered(used, [&](const Port& port) { return is_roce(port) == keep_roce; });
    const auto odd = filtered(used, [&](const Port& port) { return is_roce(port) != keep_roce; });
    return Finding{
        .severity = is_mixed(rails) ? in.if_networked(Severity::warn) : Severity::info,
        .owner = Owner::job,
        .subjects = {Subject::variable("NCCL_IB_HCA")},
        .affects = spoiled_by_use_of(odd),
        .message = sformat("NCCL will keep {} ({}) beside {}. A connection between the two kinds fails.",
                           port_list(odd), keep_roce ? "InfiniBand" : "RoCE",
                           counted(kept.size(), keep_roce ? "RoCE port" : "InfiniBand port")),
        .fix = "leave one kind out with NCCL_IB_HCA",
        .cures = {{.set = {{"NCCL_IB_HCA", hca_list("^=", odd)}}}, {.set = {{"NCCL_IB_HCA", hca_list("=", kept)}}}},
        .background = !is_mixed(rails)};
}

const Registration registration({
    .id = "rdma.mixed-link-layers",
    .summary = "NCCL will use InfiniBand and RoCE ports together",
    .explanation = "NCCL keeps both kinds, and a connection between them fails. It is a warning if both kinds are "
                   "among the nearest ports of the job's GPUs, and otherwise a note.",
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma.filter-matches-more"},
    .traits = {Aspect::rails},
    .run = run,
});

} // namespace preflight::rdma_mixed_link_layers
