#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_no_congestion_control {

const char* state(const Fact<bool>& setting) {
    if (!setting.known()) return "unknown";
    return *setting ? "on" : "off";
}

Outcome run(const Input& in) {
    const auto rails =
        filtered(active_rails(in), [](const Port& port) { return port.link.link_layer == LinkLayer::ethernet; });
    if (rails.empty()) return not_applicable("no RoCE port is used");
    const bool some_pfc = any(rails, [&](const Port& port) { return port.sysfs->pfc.value_or(false); });
    const auto bare = filtered(rails, [&](const Port& port) {
        const bool no_pfc = !in.assume(port.sysfs->pfc, true);
        if (port.sysfs->pfc.value_or(false)) return false;
        return !in.assume(port.sysfs->ecn, true) || (some_pfc && no_pfc);
    });
    if (bare.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects_of(bare),
                   .message = sformat("Congestion control is missing on {}. Under load, packets will be dropped and "
                                      "the job will slow, or may stop.",
                                      port_list(bare)),
                   .evidence = mapped(bare,
                                      [&](const Port& port) {
                                          return sformat("{}: PFC is {} and ECN is {}", port.label(),
                                                         state(port.sysfs->pfc), state(port.sysfs->ecn));
                                      }),
                   .fix = "configure PFC and ECN as on the switches, for example with mlnx_qos"};
}

const Registration registration({
    .id = "rdma.no-congestion-control",
    .summary = "A RoCE rail has neither PFC nor ECN, or lacks what the others have",
    .explanation = "Without either, a congested switch drops packets, and the job slows or ends with error 12. It is "
                   "judged only where the driver shows the setting.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .run = run,
});

} // namespace preflight::rdma_no_congestion_control
