#include "engine/check.h"
#include "env/neighbours.h"
#include "rdma/ports.h"

namespace preflight::rdma_foreign_device {

Outcome run(const Input& in) {
    const std::vector<Port>& ports = in.plan.network->ports;
    if (!any(ports, [](const Port& port) { return port.adapter->efa && port.used; }))
        return not_applicable("no EFA adapter is used");
    const auto closed = filtered(
        ports, [](const Port& port) { return !port.adapter->efa && port.device != nullptr && port.device->error; });
    if (closed.empty()) return passed();
    return Finding{
        .severity = in.if_networked(Severity::warn),
        .subjects = subjects_of(closed),
        .message = sformat("libibverbs lists {}, which this process may not open. libfabric can then offer no EFA at "
                           "all, and NCCL falls back to TCP sockets, many times slower.",
                           port_list(closed)),
        .evidence = {closed.front().device->error->describe()},
        .fix = "do not mount the host's /dev/infiniband: the EFA device plugin puts the pod's own devices there"};
}

const Registration registration({
    .id = "rdma.foreign-device",
    .summary = "A device that the job may not open keeps libfabric from finding EFA",
    .explanation = "The EFA provider opens each verbs device as it starts. A mount of the host's /dev/infiniband also "
                   "shows a pod the adapters that manage a Blackwell board's switches. See "
                   "https://github.com/aws-samples/aws-do-eks/pull/63.",
    .needs = need::network,
    .applies = {ports_matter(), libfabric_loaded()},
    .run = run,
});

} // namespace preflight::rdma_foreign_device
