#include "env/neighbours.h"

namespace preflight::env_efa_unused {

/// libfabric's filter: names in any case, with commas, after an optional ^.
bool admits_efa(const std::string& filter) {
    const bool excludes = filter.starts_with('^');
    const Strings names = words(lower(filter.substr(excludes ? 1 : 0)), ",");
    return names.empty() || contains(names, "efa") != excludes;
}

Outcome run(const Input& in) {
    const Strings adapters = mapped(filtered(in.facts.devices->adapters, &Adapter::efa), &Adapter::name);
    if (adapters.empty()) return not_applicable("the node has no EFA");
    const Severity severity = in.if_networked(Severity::warn);
    std::vector<Finding> findings;
    if (const Setting* provider = in.setting("FI_PROVIDER"); provider != nullptr && provider->value != "efa")
        findings.push_back(finding_on(
            *provider, severity,
            admits_efa(provider->value)
                ? "is not exactly efa, so AWS's plugin will not choose the protocol that suits this instance"
                : sformat("keeps the plugin off the node's {}. The traffic will go over TCP, many times slower",
                          counted(adapters.size(), "EFA adapter")),
            "efa"));
    if (const Setting* named = in.setting("FI_EFA_IFACE"); named != nullptr && !named->value.starts_with("all")) {
        const Strings entries = words(named->value, ",");
        if (!any(adapters, [&](const std::string& name) { return contains(entries, name); }))
            findings.push_back(finding_on(
                *named, severity, sformat("names none of {}, so libfabric will use no EFA", prose_list(adapters))));
    }
    if (const Setting* rdma = in.setting("FI_EFA_USE_DEVICE_RDMA");
        rdma != nullptr && switch_meant(rdma->value) == "0" && any(in.plan.gpus->used, behind_nvswitch))
        findings.push_back(finding_on(*rdma, severity, "turns off EFA's RDMA, which GPUDirect needs"));
    for (Finding& finding : findings) finding.affects = {Subject::of(Aspect::bandwidth)};
    return findings;
}

const Registration registration({
    .id = "env.efa-unused",
    .summary = "A variable of libfabric keeps the job off EFA, or off its RDMA",
    .explanation = "AWS's plugin asks libfabric for EFA only while FI_PROVIDER is unset, and picks the instance's "
                   "protocol only if it is unset or exactly efa. With tcp the job runs, slowly and with no error.",
    .needs = need::variables + need::devices,
    .may_read = need::gpus,
    .applies = {may_use_network(), libfabric_loaded()},
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::env_efa_unused
