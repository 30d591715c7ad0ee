#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_adapter_missing {

bool fits_profile(const Adapter& adapter, std::optional<AdapterKind> kind) {
    if (!kind) return true;
    if (adapter.efa || kind == AdapterKind::efa) return adapter.efa && kind == AdapterKind::efa;
    const LinkLayer wanted = kind == AdapterKind::infiniband ? LinkLayer::infiniband : LinkLayer::ethernet;
    return any(adapter.ports, [&](const AdapterPort& port) { return port.link_layer == wanted; });
}

Strings adapters_that_count(const Input& in) {
    const Fact<std::vector<Port>> ports = attempt([&] { return counted_ports(in); });
    Strings names;
    for (const Adapter& adapter : in.facts.devices->adapters) {
        const auto is_its = [&](const Port& port) { return port.adapter == &adapter; };
        if (fits_profile(adapter, in.profile.link_layer) && (!ports.known() || any(*ports, is_its)))
            names.push_back(adapter.name);
    }
    return names;
}

/// None where half of the GPUs or more have no adapter behind their switch, which is a design.
std::vector<JobGpu> gpus_that_lost_adapter(const Plan& plan) {
    const auto lacks_adapter = [&](const JobGpu& gpu) {
        return !any(plan.network->ports, [&](const Port& port) { return shares_switch(plan, gpu, port); });
    };
    const GpuPlan& gpus = *plan.gpus;
    if (2 * count_of(gpus.granted, lacks_adapter) >= gpus.granted.size()) return {};
    return filtered(gpus.used, lacks_adapter);
}

/// Puts a twin of a sound rail beside each of those GPUs.
void restore_adapters(Facts& facts) {
    const Facts before = facts;
    const Plan plan = make_plan(before);
    if (!plan.rails.known() || plan.rails->active.empty() || plan.rails->active.front().device == nullptr) return;
    const Port& sound = plan.rails->active.front();
    for (const JobGpu& gpu : attempt([&] { return gpus_that_lost_adapter(plan); }).value_or({})) {
        if (gpu.pci == nullptr) continue;
        Adapter& twin = facts.devices->adapters.emplace_back(*sound.adapter);
        twin.name += sformat("_{}", gpu.index);
        twin.pci = *gpu.pci;
        twin.pci->address.replace(0, 2, "ff"); // a domain that no device has
        facts.verbs->devices.emplace_back(*sound.device).name = twin.name;
    }
}

Outcome run(const Input& in) {
    const char* fix =
        "look for the adapter with lspci and in the kernel log; power-cycle the node, or have it reseated";
    const Strings present = adapters_that_count(in);
    if (std::ssize(present) < in.profile.adapters.value_or(0))
        return Finding{.severity = Severity::fail,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::adapter_count)},
                       .affects = {Subject::every(Subject::Kind::gpu)},
                       .message = sformat(
                           "The node has {} and profile {} demands {}. A job on several nodes will wait for this "
                           "one, or fail to connect.",
                           counted(present.size(),
                                   in.profile.link_layer ? name_of(*in.profile.link_layer) + " adapter" : "adapter"),
                           in.profile.name, *in.profile.adapters),
                       .evidence = present.empty() ? Strings() : Strings{"present: " + prose_list(present)},
                       .fix = fix,
                       .repair = restore_adapters};
    if (const auto why = why_ports_do_not_matter(in)) return not_applicable(*why);

    const std::vector<JobGpu> without = gpus_that_lost_adapter(in.plan);
    if (without.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects_of(without),
                   .affects = {Subject::of(Aspect::adapter_count)},
                   .message =
                       sformat("There is no adapter behind the PCIe switch of {}, as there is for the other GPUs. That "
                               "traffic will take a slower path, and every collective will wait for it.",
                               prose_list(mapped(without, &JobGpu::label))),
                   .evidence = {"present: " + prose_list(present)},
                   .fix = fix,
                   .repair = restore_adapters};
}

const Registration registration({
    .id = "rdma.adapter-missing",
    .summary = "The node has fewer adapters than the profile, or one GPU lacks the adapter that the others have",
    .explanation = "Adapters for storage and management do not make up the profile's count. Without a count, a GPU is "
                   "taken to have lost its adapter if most of the others "
                   "have one behind their own PCIe switch.",
    .scope = Scope::node,
    .needs = need::rails,
    .traits = {Aspect::rails},
    .lessens_hardware = true,
    .action = Action::reboot,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_adapter_missing
