#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_port_down {

Outcome run(const Input& in) {
    const auto down = filtered(inactive_rails(in), [](const Port& port) { return port.link.state == PortState::down; });
    if (down.empty()) return passed();
    Strings evidence;
    for (const Port& port : down) add_once(evidence, "physical state: " + port.sysfs->physical_state);
    return Finding{.severity = severity_of_inactive_rails(in),
                   .owner = Owner::node,
                   .subjects = subjects_of(down),
                   .affects = spoiled_by_loss_of(down, in),
                   .message = sformat("{} {} down. {}", port_list(down), is_or_are(down), harm_of_lost_ports(in)),
                   .evidence = evidence,
                   .fix = "check the cable, the transceiver and the switch port, and that the interface is up",
                   .repair = repair_of(down, in)};
}

const Registration registration({
    .id = "rdma.port-down",
    .summary = "A port that the job's GPUs need is down",
    .explanation = "NCCL skips such a port silently. A port counts if it is among the nearest to one of the job's "
                   "GPUs and too few of those work, so uncabled spares raise nothing. It is a failure if the profile "
                   "counts adapters or NCCL_NET allows no fall-back.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .traits = {Aspect::rails},
    .lessens_hardware = true,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_port_down
