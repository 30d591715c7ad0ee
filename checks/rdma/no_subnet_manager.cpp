#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_no_subnet_manager {

Outcome run(const Input& in) {
    if (const std::string why = why_ports_do_not_matter(in); !why.empty()) return not_applicable(why);
    const auto waiting =
        filtered(inactive_rails(in), [](const Port& port) { return port.link.state != PortState::down; });
    if (waiting.empty()) return passed();
    return Finding{severity_of_inactive_rails(in),
                   Owner::node,
                   sformat("{} {} linked but not active: no subnet manager has configured the port. {}",
                           port_list(waiting), is_or_are(waiting), harm_of_lost_ports(in)),
                   {},
                   "start a subnet manager (opensm, UFM or the switch's own), or have it admit this node"};
}

const Registration registration({
    .id = "rdma.no-subnet-manager",
    .summary = "An InfiniBand link is up, but no subnet manager has configured it",
    .explanation = "Such a port stays in INIT or ARMED, and NCCL skips it silently.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::rdma_no_subnet_manager
