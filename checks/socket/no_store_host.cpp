#include "engine/check.h"
#include "socket/interfaces.h"

namespace preflight::socket_no_store_host {

Outcome run(const Input& in) {
    const LaunchStage* torchrun = find_stage(in.facts.job, Launcher::torchrun);
    const std::optional<Rendezvous>& meeting = in.plan.rendezvous;
    if (torchrun == nullptr || !meeting || !in.plan.shape.draws_node_ranks || torchrun->options.contains("is-host"))
        return not_applicable("torchrun does not choose who hosts the rendezvous");
    if (meeting->host == "localhost" || meeting->host == in.facts.host) return passed();
    const std::optional<Address> address = address_for_host(in.facts, meeting->host);
    if (!address || address->is_loopback() || !is_own_address(*address, in)) return passed();
    const std::vector<Address>* own = lookup(*in.facts.lookups, in.facts.host);
    if (own == nullptr) throw Unknown{in.facts.host + " was not looked up"};
    if (own->empty() || contains(*own, *address)) return passed();
    // A longer form of the name may be its canonical one, which torchrun knows.
    if (meeting->host.starts_with(in.facts.host + ".")) return passed();
    constexpr int usual_port = 29400;
    if (contains(in.assume(in.facts.system->network->listening_ports, {}), meeting->port.value_or(usual_port)))
        return passed();
    return Finding{.severity = Severity::fail,
                   .subjects = {Subject::of(Aspect::rendezvous)},
                   .affects = {Subject::of(Aspect::host_name)},
                   .message = sformat("The meeting point {} is this node, but torchrun will not know it, because {} "
                                      "resolves to {}. No node will host the rendezvous, and all will time out.",
                                      meeting->host, in.facts.host, own->front().text()),
                   .evidence = {meeting->origin.text},
                   .fix = sformat("give this node --rdzv-conf is_host=1, or map {} to {} in /etc/hosts", in.facts.host,
                                  address->text())};
}

const Registration registration({
    .id = "socket.no-store-host",
    .summary = "The node at the c10d endpoint will not know that it is the host",
    .explanation = "torchrun hosts the rendezvous only if the endpoint is the node's name, or an address to which that "
                   "name resolves. The address of a second interface is neither. Nor is any, where /etc/hosts maps "
                   "the name to 127.0.1.1.",
    .scope = Scope::pod,
    .needs = need::sockets,
    .run = run,
});

} // namespace preflight::socket_no_store_host
