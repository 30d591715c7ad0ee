#include "engine/check.h"
#include "platform.h"
#include "rdma/ports.h"

namespace preflight::rdma_device_inaccessible {

std::string why_closed(const Port& port, const VendorLibrary& verbs) {
    if (port.device != nullptr && port.device->error)
        return sformat("{}: {}", port.label(), port.device->error->describe());
    if (verbs.start_error) return verbs.trouble();
    return "libibverbs lists no device without its /dev/infiniband file and its provider";
}

Outcome run(const Input& in) {
    const VendorLibrary& verbs = in.facts.verbs->library;
    if (!verbs.loaded()) return not_applicable("libibverbs is not there");
    const auto wanted = filtered(fabric_ports(in.plan), &Port::active_and_admitted);
    const auto closed = lost_rails(in.plan, wanted, [](const Port& port) { return port.verbs != nullptr; });
    if (closed.empty()) return passed();

    Strings evidence;
    for (const Port& port : closed) add_once(evidence, why_closed(port, verbs));
    return Finding{
        .severity = severity_of_lost_ports(in),
        .owner = in_container(in) ? Owner::job : Owner::node,
        .subjects = subjects_of(closed),
        .affects = spoiled_by_loss_of(closed, in),
        .message = sformat("{} {} active but cannot be opened by this process. {}", port_list(closed),
                           is_or_are(closed), harm_of_lost_ports(in)),
        .evidence = evidence,
        .fix = worded_for_platform(
            in, {"request the cluster's RDMA resource in resources.limits, and put ibverbs-providers in the image",
                 "start the container with --device /dev/infiniband, and put ibverbs-providers in the image", "",
                 "check /dev/infiniband/uverbs* and its permissions, and install ibverbs-providers"}),
        .repair = repair_of(closed, in)};
}

const Registration registration({
    .id = "rdma.device-inaccessible",
    .summary = "An adapter shows in sysfs, but this process cannot open it",
    .explanation = "A container sees all of the node's adapters in /sys, whether or not it was given their device "
                   "files. NCCL uses only those that libibverbs lists and opens.",
    .scope = Scope::pod,
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma.not-granted"},
    .traits = {Aspect::rails},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_device_inaccessible
