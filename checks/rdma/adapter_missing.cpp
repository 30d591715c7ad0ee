#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_adapter_missing {

bool fits_profile(const Adapter& adapter, const std::string& layer) {
    if (layer.empty() || adapter.efa) return is_one_of(layer, {"", "efa"});
    const LinkLayer wanted = layer == "infiniband" ? LinkLayer::infiniband : LinkLayer::ethernet;
    return layer != "efa" && any(adapter.ports, [&](const AdapterPort& port) { return port.link_layer == wanted; });
}

Outcome run(const Input& in) {
    const char* fix =
        "look for the adapter with lspci and in the kernel log; power-cycle the node, or have it reseated";
    const auto present =
        filtered(in.facts.devices->adapters, [&](const Adapter& a) { return fits_profile(a, in.profile.link_layer); });
    if (std::ssize(present) < in.profile.adapters.value_or(0))
        return Finding{Severity::fail, Owner::node,
                       sformat("The node has {} and profile {} demands {}. A job on several nodes will wait for this "
                               "one, or fail to connect.",
                               counted(present.size(), trim(in.profile.link_layer + " adapter")), in.profile.name,
                               *in.profile.adapters),
                       present.empty() ? Strings() : Strings{"present: " + prose_list(mapped(present, &Adapter::name))},
                       fix};
    if (const std::string why = why_ports_do_not_matter(in); !why.empty()) return not_applicable(why);

    const auto lacks_adapter = [&](const JobGpu& gpu) {
        return !any(in.plan.network->ports, [&](const Port& port) { return nearness(gpu, port) >= behind_one_switch; });
    };
    const GpuPlan& gpus = *in.plan.gpus;
    const auto without = filtered(gpus.used, lacks_adapter);
    if (without.empty() || 2 * filtered(gpus.granted, lacks_adapter).size() >= gpus.granted.size()) return passed();
    return Finding{in.if_networked(Severity::warn),
                   Owner::node,
                   sformat("There is no adapter behind the PCIe switch of {}, as there is for the other GPUs. That "
                           "traffic will take a slower path, and every collective will wait for it.",
                           prose_list(mapped(without, &JobGpu::label))),
                   {"present: " + prose_list(mapped(present, &Adapter::name))},
                   fix};
}

const Registration registration({
    .id = "rdma.adapter-missing",
    .summary = "The node has fewer adapters than the profile, or one GPU lacks the adapter that the others have",
    .explanation = "Without a count in the profile, a GPU is taken to have lost its adapter if most of the others "
                   "have one behind their own PCIe switch.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::rdma_adapter_missing
