#pragma once

#include "engine/check.h"
#include "gpu/gpus.h"
#include "plan/rails.h"

namespace preflight {

/// Why the RDMA ports are of no concern to this job, if they are not.
inline std::optional<std::string> why_ports_do_not_matter(const Input& in) {
    if (in.plan.stays_on_node()) return "the job stays on one node";
    if (in.facts.devices->adapters.empty()) return "there is no RDMA adapter";
    const NetworkPlan& network = *in.plan.network;
    const bool turned_off = network.ib_disabled || lower(in.plan.settings.text("NCCL_NET")) == "socket";
    if (turned_off && (network.plugin == nullptr || !network.uses_rdma())) return "the job has turned RDMA off";
    return std::nullopt;
}

inline Precondition ports_matter() { return {.needs = need::variables, .obstacle = why_ports_do_not_matter}; }

inline const std::vector<Port>& active_rails(const Input& in) { return in.plan.rails->active; }

/// The ports that the profile's count of adapters is about.
inline std::vector<Port> counted_ports(const Input& in) {
    return counted_ports(in.facts, in.plan, static_cast<std::size_t>(in.profile.gpu_count.value_or(0)));
}

/// A container sees the RoCE ports of others, but not their GIDs.
inline bool has_gids(const Port& port) {
    return port.link.link_layer != LinkLayer::ethernet || port.verbs == nullptr || !port.verbs->gids.empty();
}

inline std::string port_list(const std::vector<Port>& ports) { return prose_list(mapped(ports, &Port::label)); }
inline const char* is_or_are(const std::vector<Port>& ports) { return ports.size() == 1 ? "is" : "are"; }

inline Subjects subjects_of(const std::vector<Port>& ports) {
    return mapped(ports, [](const Port& port) { return Subject::port(port.name()); });
}

/// Whether NCCL is left with no network for want of ports, and not because NCCL_NET names one that nothing provides.
inline bool lost_ports_stop_job(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    const bool needs_ports =
        lower(in.plan.settings.text("NCCL_NET")) == "ib" || !in.facts.devices->slingshot.value_or({}).empty() ||
        any(network.plugins,
            [](const PluginChoice& choice) { return choice.found != nullptr || !choice.asked_for.empty(); }) ||
        any(network.ports, [](const Port& port) { return port.adapter->efa; });
    return network.transport == Transport::none && needs_ports;
}

inline Subjects spoiled_by_loss_of(const std::vector<Port>& lost, const Input& in) {
    Subjects spoiled = {Subject::of(Aspect::adapter_count), Subject::of(Aspect::adapter_rate)};
    if (lost_ports_stop_job(in)) spoiled.push_back(Subject::variable("NCCL_NET"));
    const Subjects lost_ports = subjects_of(lost);
    for (const RailGroup& group : rail_groups(in.plan, in.plan.networked_gpus(), in.plan.network->ports))
        if (any(subjects_of(group.ports), [&](const Subject& port) { return contains(lost_ports, port); }))
            append(spoiled, subjects_of(group.gpus));
    return spoiled;
}

/// Makes the ports active and open to the job, at the rate of the fastest rail. Empty if nothing says what that is.
inline std::function<void(Facts&)> repair_of(const std::vector<Port>& ports, const Input& in) {
    auto rate = static_cast<int>(in.profile.adapter_rate.value_or(0));
    for (const Port& rail : active_rails(in)) rate = std::max(rate, rail.link.rate);
    if (rate == 0) return {};
    const Strings names = mapped(ports, [](const Port& port) { return port.adapter->name; });
    return [names, rate](Facts& facts) {
        std::vector<VerbsDevice>& devices = facts.verbs->devices;
        for (Adapter& adapter : facts.devices->adapters) {
            if (!contains(names, adapter.name)) continue;
            const auto listed = std::ranges::find(devices, adapter.name, &VerbsDevice::name);
            VerbsDevice& device = listed != devices.end() ? *listed : devices.emplace_back();
            device = {.name = adapter.name, .dma_buf = device.dma_buf.value_or(true)};
            for (AdapterPort& port : adapter.ports) {
                port.state = PortState::active;
                port.rate = rate;
                device.ports.push_back({.number = port.number, .active = true});
            }
        }
    };
}

/// For ports that were not meant to be used.
inline Subjects spoiled_by_use_of(const std::vector<Port>& ports) {
    Subjects spoiled = subjects_of(ports);
    append(spoiled, {Subject::of(Aspect::adapter_count), Subject::of(Aspect::adapter_rate)});
    return spoiled;
}

/// What losing ports does to the job.
inline std::string harm_of_lost_ports(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    if (lost_ports_stop_job(in)) return "NCCL will find no network that it may use, and stop.";
    if (!network.uses_rdma() && (in.facts.verbs->library.loaded() || !any(network.ports, &Port::active)))
        return "NCCL will fall back to TCP sockets without an error, and run many times slower.";
    return "A GPU without its own rail shares a more distant one, and every collective waits for it.";
}

inline Severity severity_of_lost_ports(const Input& in) {
    return in.if_networked(lost_ports_stop_job(in) ? Severity::fail : Severity::warn);
}

inline const std::vector<Port>& inactive_rails(const Input& in) { return in.plan.rails->inactive; }

/// A profile that counts adapters demands that they work.
inline Severity severity_of_inactive_rails(const Input& in) {
    const auto active = filtered(counted_ports(in), [](const Port& port) { return port.active() && port.of_fabric; });
    return std::ssize(active) < in.profile.adapters.value_or(0) ? in.if_networked(Severity::fail)
                                                                : severity_of_lost_ports(in);
}

/// An exact list, with the marks that NCCL_IB_HCA needs.
inline std::string hca_list(const char* marks, const std::vector<Port>& ports) {
    return marks + join(mapped(ports, &Port::label), ",");
}

} // namespace preflight
