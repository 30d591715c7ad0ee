#include "engine/check.h"

namespace preflight::rdma_slingshot_down {

Outcome run(const Input& in) {
    const std::vector<SlingshotAdapter>& adapters = *in.facts.devices->slingshot;
    if (std::ssize(adapters) < in.profile.slingshot_adapters.value_or(0))
        return Finding{.severity = Severity::fail,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::adapter_count)},
                       .message = sformat("The node has {} and profile {} demands {}. A job on several nodes will wait "
                                          "for this one, or fail to connect.",
                                          counted(adapters.size(), "Slingshot adapter"), in.profile.name,
                                          *in.profile.slingshot_adapters),
                       .fix = "look for the adapter with lspci and in the kernel log, and power-cycle the node"};
    if (adapters.empty()) return not_applicable("there is no Slingshot adapter");
    if (in.plan.stays_on_node()) return not_applicable("the job stays on one node");

    Strings down;
    for (const SlingshotAdapter& adapter : adapters) {
        const Interface* interface = first(in.facts.system->network->interfaces,
                                           [&](const Interface& each) { return each.name == adapter.interface; });
        if (interface == nullptr)
            in.doubt = Unknown{adapter.interface + " cannot be seen from here"};
        else if (!interface->running)
            down.push_back(adapter.interface);
    }
    if (down.empty()) return passed();
    const bool too_few = std::ssize(adapters) - std::ssize(down) < in.profile.slingshot_adapters.value_or(0);
    return Finding{.severity = in.if_networked(too_few ? Severity::fail : Severity::warn),
                   .owner = Owner::node,
                   .subjects = mapped(down, Subject::interface),
                   .message = sformat("The Slingshot link of {} is down. Its GPU must share another adapter, and every "
                                      "collective will wait for it.",
                                      prose_list(down)),
                   .fix = "look at the link with cxi_stat, and have the cable and the switch port checked"};
}

const Registration registration({
    .id = "rdma.slingshot-down",
    .summary = "A Slingshot adapter is missing, or its link is down",
    .explanation =
        "Slingshot has no verbs device, so the other RDMA checks do not see it. Adapters are counted against "
        "the profile, and a link's state is that of the adapter's hsn interface.",
    .scope = Scope::node,
    .needs = need::devices + need::system + need::variables,
    .lessens_hardware = true,
    .run = run,
});

} // namespace preflight::rdma_slingshot_down
