#include "engine/check.h"
#include "topology/pcie_paths.h"

namespace preflight::topology_acs {

Outcome run(const Input& in) {
    const std::vector<PeerPath> paths = pcie_peer_paths(in);
    if (paths.empty()) return not_applicable("no peer traffic crosses PCIe");
    Strings bridges;
    Severity severity = Severity::info;
    for (const PeerPath& path : paths)
        for (const auto& [end, other] : {std::pair{path.from, path.to}, std::pair{path.to, path.from}})
            for (const std::string& bridge : *end->redirecting_bridges) {
                if (contains(other->bridges, bridge)) continue; // the traffic turns below it
                add_once(bridges, bridge);
                // Between two root ports it passes the root anyway, and only translation does harm.
                const bool via_root =
                    other->bridges.empty() || end->bridges.empty() || other->bridges.front() != end->bridges.front();
                if (!via_root || end->translated.value_or(false))
                    severity = std::max(severity, severity_on_path(in, path));
            }
    if (bridges.empty()) return passed();
    return Finding{
        .severity = severity,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::pcie)},
        .message = sformat(
            "ACS is on for {} on the job's data path. Peer traffic will detour through the root complex, and be "
            "slow or hang.",
            counted(bridges.size(), "PCI bridge")),
        .evidence = {prose_list(bridges)},
        .fix = "turn ACS and the IOMMU off in the firmware, or clear it at boot: setpci -s BRIDGE ECAP_ACS+0x6.w=0000"};
}

const Registration registration({
    .id = "topology.acs",
    .summary = "ACS sends peer traffic round through the root complex",
    .explanation = "On bare metal that slows GPUDirect RDMA and P2P, and with a translating IOMMU it can hang them. "
                   "Only bridges on the job's own paths count. A virtual machine needs ACS. Reading it needs root.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {translation_is_needless()},
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::topology_acs
