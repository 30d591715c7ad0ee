#include "engine/check.h"
#include "preconditions.h"

namespace preflight::rdma_network_unavailable {

Outcome run(const Input& in) {
    const Setting* demanded = in.setting("NCCL_NET");
    if (in.plan.network->transport != Transport::none) return passed();
    const bool ib = lower(demanded->value) == "ib";
    Finding finding{.severity = Severity::fail,
                    .owner = Owner::job,
                    .subjects = {Subject::variable(demanded->name)},
                    .message =
                        sformat("{} allows no other network, and {}. NCCL will fail to start.", demanded->describe(),
                                ib ? "no RDMA port is usable" : "it is neither IB, Socket nor a plugin that loads"),
                    .fix = how_to_withdraw(*demanded) + ", or provide that network",
                    .cures = withdrawal_of(*demanded)};
    if (const Setting* off = in.setting("NCCL_IB_DISABLE"); ib && in.plan.network->ib_disabled) {
        finding.evidence.push_back(off->describe());
        finding.cures.insert(finding.cures.begin(), withdrawal_of(*off).front());
    }
    return finding;
}

const Registration registration({
    .id = "rdma.network-unavailable",
    .summary = "NCCL_NET demands a network that will not be there",
    .explanation = "With NCCL_NET set there is no fall-back, and NCCL fails to start even on one node.",
    .needs = need::network,
    .applies = {is_set("NCCL_NET")},
    .caused_by = {"rdma.port-down", "rdma.no-subnet-manager", "rdma.library-missing", "rdma.device-inaccessible",
                  "rdma.filter-drops-rail", "rdma.plugin-unusable", "socket.no-interface"},
    .rests_on = RestsOn::library_search,
    .run = run,
});

} // namespace preflight::rdma_network_unavailable
