#include "engine/check.h"
#include "gloo.h"
#include "socket/interfaces.h"

namespace preflight::socket_host_name {

/// What is wrong with the name; empty if nothing is. Gloo can listen only on an address of this node.
std::string fault_of_name(const std::vector<Address>& addresses, bool for_gloo, const Input& in) {
    if (addresses.empty()) return "does not resolve";
    if (in.plan.shape.one_node()) return "";
    if (all(addresses, &Address::is_loopback)) return "resolves only to " + addresses.front().text();
    if (!for_gloo || any(addresses, [&](const Address& address) { return is_own_address(address, in); })) return "";
    return sformat("resolves to {}, which is on no interface here", addresses.front().text());
}

Outcome run(const Input& in) {
    const bool handed_out = in.plan.rendezvous && in.plan.rendezvous->uses_own_name;
    if (in.plan.shape.one_node() && !handed_out) return not_applicable("the job has one node");
    const std::string& host = in.facts.host;
    const std::vector<Address>* addresses = lookup(*in.facts.lookups, host);
    if (addresses == nullptr) throw Unknown{host + " was not looked up"};
    if (!handed_out && !in.plan.settings.text("GLOO_SOCKET_IFNAME").empty()) return passed();
    const std::string fault = fault_of_name(*addresses, !handed_out && is_sure_to_use_gloo(in), in);
    if (fault.empty()) return passed();
    const bool torch = handed_out || (in.facts.software.known() && in.facts.software->program.torch);
    Finding finding{.severity = torch && in.plan.has_other_nodes() ? Severity::warn : Severity::info,
                    .owner = Owner::job,
                    .subjects = {Subject::of(Aspect::host_name)},
                    .message =
                        sformat("This node's name, {}, {}. {}", host, fault,
                                handed_out ? "torchrun will hand that name to the ranks, which may wait for it in vain."
                                           : "Gloo, which PyTorch uses beside NCCL, will then listen on loopback."),
                    .fix = sformat("map {} to the node's real address in /etc/hosts or DNS, or {}", host,
                                   handed_out ? "give torchrun --local-addr" : "set GLOO_SOCKET_IFNAME"),
                    .background = !torch};
    if (handed_out && addresses->empty()) finding.severity = in.plan.shape.one_node() ? Severity::fail : Severity::warn;
    if (!handed_out && in.plan.has_other_nodes() && is_sure_to_use_gloo(in)) {
        finding.severity = Severity::fail;
        finding.message += " The job's first Gloo group will fail to connect.";
    }
    if (const std::string best = best_interface(in); !best.empty())
        finding.cures = {{.set = {{"GLOO_SOCKET_IFNAME", best}}}};
    return finding;
}

const Registration registration({
    .id = "socket.host-name",
    .summary = "The node's own name does not resolve to one of its addresses",
    .explanation = "torchrun's c10d back end and --standalone hand the ranks this name, and Gloo binds to its "
                   "address. NCCL itself does not use it.",
    .scope = Scope::pod,
    .needs = need::sockets,
    .may_read = need::devices,
    .caused_by = {"socket.no-store-host"},
    .run = run,
});

} // namespace preflight::socket_host_name
