#include "engine/check.h"
#include "topology/pcie_paths.h"

namespace preflight::topology_iommu {

Outcome run(const Input& in) {
    if (const std::string why = why_translation_is_needed(in); !why.empty()) return not_applicable(why);
    const std::vector<PeerPath> paths = pcie_peer_paths(in);
    if (paths.empty()) return not_applicable("no peer traffic crosses PCIe");
    const auto shows_it = [](const PeerPath& p) {
        return p.from->translated.value_or(false) || p.to->translated.value_or(false);
    };
    const PeerPath* path = first(paths, shows_it);
    if (path == nullptr) {
        for (const PeerPath& other : paths)
            for (const PciDevice* end : {other.from, other.to})
                if (!end->translated.known()) throw Unknown{end->translated.reason()};
        return passed();
    }
    return Finding{
        severity_on_path(in, *path),
        Owner::node,
        "The IOMMU translates addresses for the job's devices. Peer traffic over PCIe may hang or be corrupted.",
        {sformat("as between {} and {}", path->from->address, path->to->address)},
        "boot with iommu=pt, or turn the IOMMU off in the firmware"};
}

const Registration registration({
    .id = "topology.iommu",
    .summary = "The IOMMU translates the addresses of peer traffic",
    .explanation = "CUDA does not support PCIe peer-to-peer through a translating IOMMU on bare metal: it can hang "
                   "or corrupt data. Passthrough mode is fine, and so is a job that stays on NVLink.",
    .scope = Scope::node,
    .superseded_by = {"topology.acs"},
    .run = run,
});

} // namespace preflight::topology_iommu
