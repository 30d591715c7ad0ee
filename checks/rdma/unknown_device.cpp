#include "engine/check.h"
#include "env/neighbours.h"
#include "plan/overview.h"

namespace preflight::rdma_unknown_device {

constexpr std::size_t most_entries = 16;

std::size_t devices_matching(const NameFilter& filter, const Plan& plan) {
    if (plan.network->transport == Transport::socket)
        return count_of(network_devices(plan), [&](const std::string& name) { return filter.admits(name); });
    return count_of(plan.network->used_ports(),
                    [&](const Port& port) { return filter.admits(port.adapter->name, port.link.number); });
}

/// Null if the variable is unset or empty, or this release does not read it.
const Setting* setting_read(const std::string& name, const Input& in) {
    const Setting* setting = in.setting(name);
    const NcclLibrary* nccl = in.plan.nccl();
    return setting != nullptr && !setting->value.empty() && nccl != nullptr && contains(nccl->variables, name)
               ? setting
               : nullptr;
}

Finding mismatch(const Setting& setting, const std::string& fault, const Input& in) {
    Finding finding = finding_on(setting, Severity::fail, fault + ", so NCCL will fail to start");
    finding.evidence = {"NCCL's devices are " + prose_list(network_devices(in.plan))};
    return finding;
}

Outcome run(const Input& in) {
    const Setting* bootstrap = setting_read("NCCL_OOB_NET_IFNAME", in);
    const Setting* merge = setting_read("NCCL_NET_FORCE_MERGE", in);
    if (bootstrap == nullptr && merge == nullptr) return passed();
    const Transport transport = in.plan.network->transport;
    if (transport != Transport::ib && transport != Transport::socket)
        return not_applicable("NCCL's own transports are not used");
    std::vector<Finding> findings;
    if (bootstrap != nullptr && in.plan.settings.number("NCCL_OOB_NET_ENABLE", 0) != 0 &&
        devices_matching(NameFilter::parse(bootstrap->value, most_entries, in.plan.behaviour), in.plan) == 0)
        findings.push_back(mismatch(*bootstrap, "matches none of NCCL's network devices", in));
    if (merge == nullptr || transport != Transport::ib) return findings;
    for (const std::string& group : words(merge->value, ";")) {
        const NameFilter filter = NameFilter::parse("=" + group, most_entries, in.plan.behaviour);
        if (devices_matching(filter, in.plan) == filter.entries.size()) continue;
        findings.push_back(mismatch(*merge, sformat("does not name one port with each entry of {}", group), in));
        break;
    }
    return findings;
}

const Registration registration({
    .id = "rdma.unknown-device",
    .summary = "A variable names a network device that NCCL will not have",
    .explanation = "NCCL_OOB_NET_IFNAME and NCCL_NET_FORCE_MERGE take the names of NCCL's devices, such as mlx5_0, and "
                   "not those of IP interfaces. A name that matches none is fatal, even on one node.",
    .needs = need::variables,
    .may_read = need::network,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_unknown_device
