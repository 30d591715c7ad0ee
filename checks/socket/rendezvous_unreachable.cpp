#include "engine/check.h"
#include "job/reading.h"
#include "platform.h"

namespace preflight::socket_rendezvous_unreachable {

Outcome run(const Input& in) {
    if (auto found = objections_of_kind(in, Objection::Kind::meeting); !found.empty()) return found;
    const Shape& shape = in.plan.shape;
    if (!in.plan.rendezvous) return not_applicable("nothing names a meeting point");
    const Rendezvous& meeting = *in.plan.rendezvous;
    const bool localhost = meeting.host == "localhost";
    const std::optional<Address> address =
        localhost ? Address::parse("127.0.0.1") : address_for_host(in.facts, meeting.host);
    if (!address)
        return Finding{.severity = Severity::warn,
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::rendezvous)},
                       .message = sformat("The meeting point {} does not resolve here. Unless it soon does, the ranks "
                                          "will wait for it until they time out.",
                                          meeting.host),
                       .evidence = {meeting.origin.text},
                       .fix = worded_for_platform(
                           in, {"check the name, and set publishNotReadyAddresses: true on the job's headless Service",
                                "give a name or address that resolves inside the container", "",
                                "give a name or address that resolves on every node"})};
    if (!shape.spans_nodes() || !address->is_loopback() || meeting.host == in.facts.host) return passed();

    const bool stated = shape.node_rank && shape.node_rank->origin.kind != Origin::Kind::launcher_default;
    Severity severity = Severity::warn;
    if (stated) severity = shape.node_rank->value == 0 ? Severity::info : Severity::fail;
    if (meeting.standalone) severity = Severity::fail;
    return Finding{
        .severity = severity,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::rendezvous)},
        .message = sformat("The job has {} nodes and its meeting point is {}. Each node that is told so will wait for "
                           "the others alone.",
                           shape.nodes->value, meeting.host),
        .evidence = {meeting.origin.text, shape.nodes->origin.text},
        .fix = meeting.standalone
                   ? "in place of --standalone, give every node --rdzv-backend c10d and the first node's "
                     "name as --rdzv-endpoint"
                   : "give every node the first node's name or address"};
}

const Registration registration({
    .id = "socket.rendezvous-unreachable",
    .summary = "The job's meeting point is localhost, or a name that does not resolve",
    .explanation = "With a meeting point on loopback, each node waits for the others alone. Only the first node may "
                   "call it localhost. In Kubernetes a pod has no DNS record until it is ready, unless its Service "
                   "sets publishNotReadyAddresses.",
    .scope = Scope::pod,
    .needs = need::sockets,
    .run = run,
});

} // namespace preflight::socket_rendezvous_unreachable
