#include "engine/check.h"
#include "preconditions.h"

namespace preflight::socket_behind_bridge {

Outcome judge_spec(const Input& in, const ContainerSpec& spec) {
    if (spec.network != NetworkKind::bridge || !in.plan.has_other_nodes()) return passed();
    return Finding{.subjects = {{Subject::Kind::input, spec.place}},
                   .affects = {Subject::of(Aspect::paths)},
                   .message = sformat("The job has several nodes, and {} is behind a bridge. NCCL hands out that "
                                      "private address and random ports, so if the nodes are other hosts, the job will "
                                      "hang or be refused.",
                                      spec.name),
                   .fix = spec.runtime == Runtime::compose ? "give the service `network_mode: host`"
                                                           : "add --network host"};
}

Outcome run(const Input& in) {
    const std::optional<ContainerSpec> spec = in.assume(in.assume(in.facts.job.reading, {}).container, std::nullopt);
    if (spec) return judge_spec(in, *spec);
    constexpr int bridge_prefix = 16;
    if (in.facts.system->platform.container != Container::other)
        return not_applicable("this is no Docker or podman container");
    const std::optional<ChosenInterface>& chosen = in.plan.sockets->bootstrap;
    if (!chosen || chosen->interface.physical || !chosen->interface.default_route || !chosen->address.is_ipv4())
        return passed();
    const auto lies_in = [&](const char* network, int bits) {
        return chosen->address.shares_prefix(*Address::parse(network), bits);
    };
    const bool is_default = lies_in("172.17.0.0", bridge_prefix) || lies_in("10.88.0.0", bridge_prefix);
    const std::optional<Address> meeting =
        in.plan.rendezvous ? address_for_host(in.facts, in.plan.rendezvous->host) : std::nullopt;
    const bool meets_outside =
        meeting && !meeting->is_loopback() && !meeting->shares_prefix(chosen->address, bridge_prefix);
    // Compose takes further bridges from 172.16.0.0/12, which real networks use too.
    if (meeting ? !meets_outside || !(is_default || lies_in("172.16.0.0", 12)) : !is_default) return passed();
    return Finding{.severity = in.plan.shape.spans_nodes() ? Severity::warn : Severity::info,
                   .subjects = {Subject::interface(chosen->interface.name)},
                   .affects = {Subject::of(Aspect::paths)},
                   .message =
                       sformat("NCCL will tell other nodes to connect to {} on {}, an address behind this "
                               "host's container bridge. If they are on other hosts, the job will hang or be refused.",
                               chosen->address.text(), chosen->interface.name),
                   .fix = "start the container with --network host, or on an overlay network",
                   .background = true};
}

const Registration registration({
    .id = "socket.behind-bridge",
    .summary = "A job of several nodes runs behind Docker's default bridge",
    .explanation = "Docker and podman give each host's containers addresses from the same private range. A published "
                   "port lets the ranks meet, but NCCL hands out that address and random ports. Containers that meet "
                   "on one bridge are on one host, and are fine.",
    .scope = Scope::pod,
    .needs = need::sockets,
    .applies = {may_span_nodes()},
    .run = run,
});

} // namespace preflight::socket_behind_bridge
