#include "engine/check.h"
#include "preconditions.h"
#include "rdma/ports.h"

namespace preflight::rdma_plugin_unusable {

/// The network here that only a libfabric plugin can drive; empty if there is none.
std::string libfabric_network(const Input& in) {
    if (any(in.plan.network->ports, [](const Port& port) { return port.adapter->efa; })) return "EFA";
    return in.assume(in.facts.devices->slingshot, {}).empty() ? "" : "Slingshot";
}

/// For a node with such a network, on which no plugin has a problem of its own.
std::string why_undriven(const Input& in, const std::string& fabric) {
    const PluginChoice* loaded = first(in.plan.network->plugins, &PluginChoice::usable);
    if (loaded == nullptr)
        return sformat("The node has {} adapters, and no libnccl-net.so to drive them is loaded.", fabric);
    if (kind_of(*loaded->found) != PluginKind::libfabric)
        return sformat("The node has {} adapters, and {} is a plugin for another network.", fabric,
                       loaded->found->path);
    return sformat("The node has {} adapters, and {} can open none of them.", fabric, loaded->found->path);
}

std::string fix_for(const Input& in, const std::string& fabric) {
    const Setting* named = in.setting("NCCL_NET_PLUGIN");
    if (named != nullptr && in.plan.network->plugins.empty())
        return how_to_withdraw(*named) + ", since this value loads no plugin at all";
    const bool lacks_devices = any(in.plan.network->plugins, [](const PluginChoice& choice) {
        return choice.usable() && kind_of(*choice.found) == PluginKind::libfabric;
    });
    if (lacks_devices && !fabric.empty())
        return sformat("give the job {}", fabric == "EFA" ? "/dev/infiniband and libibverbs" : "/dev/cxi*");
    return sformat("install a release of {} that fits this NCCL, and put it and its libraries on the library path",
                   fabric.empty() ? "the plugin" : "aws-ofi-nccl");
}

Outcome run(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    if (network.plugin != nullptr || lower(in.plan.settings.text("NCCL_NET")) == "socket") return passed();
    Strings problems;
    for (const PluginChoice& choice : network.plugins) {
        if (choice.found != nullptr && !choice.problem.empty())
            problems.push_back(sformat("NCCL will not use {}: {}.", choice.found->path, choice.problem));
        if (choice.found == nullptr && !choice.asked_for.empty() && lower(choice.asked_for) != "none")
            problems.push_back(
                sformat("The plugin {} is not found as {}.", choice.asked_for, join(choice.files, " or ")));
    }
    const std::string fabric = libfabric_network(in);
    if (problems.empty() && !fabric.empty()) problems.push_back(why_undriven(in, fabric));
    if (problems.empty()) return passed();

    const Setting* named = in.setting("NCCL_NET_PLUGIN");
    // An image's own plugin that goes unused is no loss while InfiniBand carries the job.
    const bool harmless = network.transport == Transport::ib && named == nullptr && fabric != "Slingshot";
    const bool has_adapter = !network.ports.empty() || !fabric.empty() || named != nullptr;
    Finding finding{.severity = harmless || !has_adapter ? Severity::info : severity_of_lost_ports(in),
                    .owner = Owner::job,
                    .subjects = {Subject::variable("NCCL_NET_PLUGIN")},
                    .affects = spoiled_by_loss_of(network.ports, in),
                    .message = sformat("{} {}", problems.front(),
                                       network.transport == Transport::ib ? "NCCL will use its own RDMA transport."
                                                                          : harm_of_lost_ports(in)),
                    .evidence = {problems.begin() + 1, problems.end()},
                    .fix = fix_for(in, fabric),
                    .background = harmless || !has_adapter};
    if (named != nullptr) {
        finding.evidence.push_back(named->describe());
        if (!fabric.empty()) finding.cures = withdrawal_of(*named);
    }
    return finding;
}

const Registration registration({
    .id = "rdma.plugin-unusable",
    .summary = "A network plugin is missing, does not load, or has an API that this release refuses",
    .explanation =
        "NCCL then goes on with its own transports, and says so only at NCCL_DEBUG=INFO. On EFA and Slingshot, which "
        "only a libfabric plugin can drive, that means TCP. From 2.27.3 an empty NCCL_NET_PLUGIN loads no plugin.",
    .needs = need::network,
    .applies = {may_use_network()},
    .rests_on = RestsOn::library_search,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_plugin_unusable
