#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_no_congestion_control {

Outcome run(const Input& in) {
    if (const std::string why = why_ports_do_not_matter(in); !why.empty()) return not_applicable(why);
    const auto rails =
        filtered(active_rails(in), [](const Port& port) { return port.link.link_layer == LinkLayer::ethernet; });
    if (rails.empty()) return not_applicable("no RoCE port is used");
    if (!any(rails, [](const Port& port) { return port.link.ecn.known() || port.link.pfc.known(); }))
        throw Unknown{"the driver does not say whether PFC or ECN is on"};
    const bool some_pfc = any(rails, [](const Port& port) { return port.link.pfc.value_or(false); });
    const auto bare = filtered(rails, [&](const Port& port) {
        const bool no_ecn = !port.link.ecn.value_or(true);
        return (no_ecn && !port.link.pfc.value_or(false)) || (some_pfc && !port.link.pfc.value_or(true));
    });
    if (bare.empty()) return passed();
    const auto state = [](const Fact<bool>& setting) { return !setting.known() ? "unknown" : *setting ? "on" : "off"; };
    return Finding{
        in.if_networked(Severity::warn), Owner::node,
        sformat(
            "Congestion control is missing on {}. Under load, packets will be dropped and the job will slow or stop.",
            port_list(bare)),
        mapped(bare,
               [&](const Port& port) {
                   return sformat("{}: PFC is {} and ECN is {}", port.label(), state(port.link.pfc),
                                  state(port.link.ecn));
               }),
        "configure PFC and ECN as on the switches, for example with mlnx_qos"};
}

const Registration registration({
    .id = "rdma.no-congestion-control",
    .summary = "A RoCE rail has neither PFC nor ECN, or lacks what the others have",
    .explanation = "Without either, a congested switch drops packets, and the job slows or ends with error 12. It is "
                   "judged only where the driver shows the setting.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::rdma_no_congestion_control
