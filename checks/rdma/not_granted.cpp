#include "engine/check.h"
#include "platform.h"

namespace preflight::rdma_not_granted {

std::string how_to_grant(const Input& in, bool is_efa) {
    const std::string resource = is_efa ? "vpc.amazonaws.com/efa" : "the cluster's RDMA resource, such as rdma/ib,";
    return worded_for_platform(
        in, {.kubernetes = sformat("request {} in this container's resources.limits", resource),
             .docker = "add --device /dev/infiniband --ulimit memlock=-1",
             .elsewhere = "mount /dev/infiniband in it",
             .compose = "give the service `devices: [/dev/infiniband]` and `ulimits: {memlock: -1}`"});
}

Outcome run(const Input& in) {
    const ContainerSpec& spec = *container_of(in.facts.job);
    if (spec.adapters == Given::unknown) throw Unknown{"which devices " + spec.name + " gets was not read"};
    if (spec.adapters == Given::yes) return passed();
    if (!in.plan.has_other_nodes()) return not_applicable("the job is not known to have several nodes");
    if (in.plan.settings.number("NCCL_IB_DISABLE", 0) != 0 || lower(in.plan.settings.text("NCCL_NET")) == "socket")
        return not_applicable("the job has turned RDMA off");
    const Devices* devices = in.facts.devices.if_known();
    const bool is_gpu_node = devices != nullptr && !devices->gpus.empty();
    const bool has_adapters = in.profile.adapters > 0 || (is_gpu_node && !devices->adapters.empty());
    const bool is_efa =
        in.profile.link_layer == AdapterKind::efa || (is_gpu_node && any(devices->adapters, &Adapter::efa));
    return Finding{
        .severity = has_adapters ? Severity::warn : Severity::info,
        .subjects = {{Subject::Kind::input, spec.place}},
        .affects = {Subject::every(Subject::Kind::port), Subject::variable("NCCL_NET"), Subject::of(Aspect::transport)},
        .message = sformat("The job has several nodes, and {} asks for no {} device. {}, NCCL will use TCP "
                           "sockets without an error, and run many times slower.",
                           spec.name, is_efa ? "EFA" : "RDMA",
                           has_adapters ? "Unless the site adds them" : "If the nodes have some"),
        .fix = how_to_grant(in, is_efa)};
}

const Registration registration({
    .id = "rdma.not-granted",
    .summary = "A job of several nodes gives its container no RDMA or EFA device",
    .explanation = "NCCL uses only the adapters whose device files the container has. A webhook or the runtime's "
                   "defaults can add them, so this is a warning, and a note where the node is not known to have any.",
    .may_read = need::devices,
    .applies = {starts_container()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::rdma_not_granted
