#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_no_subnet_manager {

Outcome run(const Input& in) {
    const auto waiting =
        filtered(inactive_rails(in), [](const Port& port) { return port.link.state != PortState::down; });
    if (waiting.empty()) return passed();
    return Finding{.severity = severity_of_inactive_rails(in),
                   .owner = Owner::node,
                   .subjects = subjects_of(waiting),
                   .affects = spoiled_by_loss_of(waiting, in),
                   .message = sformat("{} {} linked but not active: no subnet manager has configured the port. {}",
                                      port_list(waiting), is_or_are(waiting), harm_of_lost_ports(in)),
                   .fix = "start a subnet manager (opensm, UFM or the switch's own), or have it admit this node",
                   .repair = repair_of(waiting, in)};
}

const Registration registration({
    .id = "rdma.no-subnet-manager",
    .summary = "An InfiniBand link is up, but no subnet manager has configured it",
    .explanation = "Such a port stays in INIT or ARMED, and NCCL skips it silently.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .traits = {Aspect::rails},
    .lessens_hardware = true,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_no_subnet_manager
