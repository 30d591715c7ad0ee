#pragma once

#include "engine/check.h"
#include "plan/rails.h"

namespace preflight {

/// Why the RDMA ports are of no concern to this job; empty if they are.
inline std::string why_ports_do_not_matter(const Input& in) {
    if (in.plan.stays_on_node()) return "the job stays on one node";
    if (in.facts.devices->adapters.empty()) return "there is no RDMA adapter";
    if (in.plan.network->ib_disabled || lower(in.plan.settings.text("NCCL_NET")) == "socket")
        return in.plan.network->plugin != nullptr && in.plan.network->uses_rdma() ? "" : "the job has turned RDMA off";
    return "";
}

/// Leaves out the Ethernet ports beside an InfiniBand fabric: they serve storage and management.
inline std::vector<Port> fabric_ports(const Input& in) {
    const std::vector<Port>& ports = in.plan.network->ports;
    const bool infiniband = any(ports, [](const Port& port) {
        return port.link.link_layer == LinkLayer::infiniband && port.active_and_admitted();
    });
    return filtered(ports,
                    [&](const Port& port) { return !infiniband || port.link.link_layer != LinkLayer::ethernet; });
}

inline std::vector<Port> rails_in_use(const Input& in) {
    return rails_among(in.plan.networked_gpus(), in.plan.network->used_ports());
}

/// The same from sysfs alone, so that it needs no libibverbs.
inline std::vector<Port> active_rails(const Input& in) {
    return rails_among(in.plan.networked_gpus(), filtered(fabric_ports(in), &Port::active_and_admitted));
}

inline std::string port_list(const std::vector<Port>& ports) { return prose_list(mapped(ports, &Port::label)); }
inline const char* is_or_are(const std::vector<Port>& ports) { return ports.size() == 1 ? "is" : "are"; }

/// What losing ports does to the job.
inline std::string harm_of_lost_ports(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    if (network.transport == Transport::none) return "NCCL will find no network that it may use, and stop.";
    if (!network.uses_rdma() && (in.facts.verbs->library.loaded() || !any(network.ports, &Port::active)))
        return "NCCL will fall back to TCP sockets without an error, and run many times slower.";
    return "A GPU without its own rail shares a more distant one, and every collective waits for it.";
}

inline Severity severity_of_lost_ports(const Input& in) {
    return in.if_networked(in.plan.network->transport == Transport::none ? Severity::fail : Severity::warn);
}

/// The ports that are not active, and that the job's GPUs need.
inline std::vector<Port> inactive_rails(const Input& in) {
    return lost_rails(in.plan.networked_gpus(), filtered(fabric_ports(in), &Port::admitted), &Port::active);
}

/// A profile that counts adapters demands that they work.
inline Severity severity_of_inactive_rails(const Input& in) {
    const auto active = filtered(fabric_ports(in), &Port::active);
    return std::ssize(active) < in.profile.adapters.value_or(0) ? in.if_networked(Severity::fail)
                                                                : severity_of_lost_ports(in);
}

/// An exact list, with the marks that NCCL_IB_HCA needs.
inline std::string hca_list(const char* marks, const std::vector<Port>& ports) {
    return marks + join(mapped(ports, &Port::label), ",");
}

} // namespace preflight
