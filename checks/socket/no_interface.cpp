#include "engine/check.h"
#include "plan/name_filter.h"
#include "platform.h"
#include "socket/interfaces.h"

namespace preflight::socket_no_interface {

/// A site can attach more networks, so this is not certain.
std::optional<Finding> foreign_name(const Input& in) {
    const ContainerSpec* spec = container_of(in.facts.job);
    const Setting* names = in.setting("NCCL_SOCKET_IFNAME");
    if (spec == nullptr || names == nullptr || names->value.size() < 2) return std::nullopt;
    // Without root, podman copies the host's interface.
    const bool has_only_eth0 =
        spec->network == NetworkKind::pod || (spec->network == NetworkKind::bridge && spec->runtime != Runtime::podman);
    const NameFilter filter = NameFilter::parse(names->value, names->value.size(), in.plan.behaviour);
    if (!has_only_eth0 || filter.admits("eth0") || filter.admits("lo")) return std::nullopt;
    return Finding{.subjects = {Subject::variable(names->name)},
                   .message = sformat("{} does not match eth0, the one interface that {} has of its own. Unless the "
                                      "site adds another, NCCL will stop with \"no socket interface found\".",
                                      names->describe(), spec->name),
                   .fix = "set it to eth0, or use the host's network"};
}

Outcome run(const Input& in) {
    if (std::optional<Finding> finding = foreign_name(in)) return *finding;
    const SocketPlan& sockets = *in.plan.sockets;
    if (sockets.bootstrap && !sockets.others.empty()) return passed();
    if (sockets.by_comm_id && !sockets.bootstrap) {
        const Setting& id = *in.setting("NCCL_COMM_ID");
        return Finding{
            .severity = Severity::fail,
            .subjects = {Subject::variable(id.name)},
            .affects = {Subject::variable("NCCL_NET")},
            .message = sformat("{} {}, so NCCL will fail to start.", id.describe(),
                               sockets.comm_id ? "is on none of this node's subnets" : "is no host:port that resolves"),
            .evidence = {interface_list(in)},
            .fix = "give it an address on a subnet that all nodes share, or " + how_to_withdraw(id) +
                   " if the program does not need it"};
    }
    const Setting* names = in.setting("NCCL_SOCKET_IFNAME");
    const Setting* cause = names != nullptr && names->value.size() > 1 ? names : in.setting("NCCL_SOCKET_FAMILY");
    Strings evidence = {interface_list(in)};
    if (cause == names && in.setting("NCCL_SOCKET_FAMILY") != nullptr)
        evidence.push_back(in.setting("NCCL_SOCKET_FAMILY")->describe());
    return Finding{
        .severity = Severity::fail,
        .owner = cause != nullptr || in_container(in) ? Owner::job : Owner::node,
        .subjects = {cause != nullptr ? Subject::variable(cause->name) : Subject::every(Subject::Kind::interface)},
        .affects = {Subject::variable("NCCL_NET")},
        .message = sformat("{}, so NCCL will stop with \"no socket interface found\".",
                           cause != nullptr ? cause->describe() + " matches no usable interface"
                                            : "No interface is up with an address"),
        .evidence = evidence,
        .fix = how_to_choose_interface(in),
        .cures = interface_cures(in)};
}

const Registration registration({
    .id = "socket.no-interface",
    .summary = "NCCL will find no interface to start on",
    .explanation = "NCCL needs an IP interface even on one node. A NCCL_SOCKET_IFNAME that matches nothing has no "
                   "fall-back. With NCCL_COMM_ID set, NCCL takes only an interface on that address's subnet.",
    .scope = Scope::pod,
    .needs = need::sockets,
    .run = run,
});

} // namespace preflight::socket_no_interface
