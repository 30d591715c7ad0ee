#include "cluster/blame.h"
#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_path_broken {

std::pair<const char*, const char*> meaning_and_fix(PathResult result) {
    switch (result) {
    case PathResult::refused:
        return {"refused", "open the ephemeral ports (ip_local_port_range) between the nodes in the firewall"};
    case PathResult::dropped:
        return {"dropped without an answer",
                "open the ephemeral ports (ip_local_port_range) in the firewall or security group"};
    case PathResult::unroutable: return {"unroutable", "check the interface's address, its routes and its link"};
    case PathResult::stalls:
        return {"made, but large packets are lost", "make the MTU of the switches as large as the nodes'"};
    case PathResult::wrong_peer:
    case PathResult::works: break;
    }
    return {"led to another machine or back to the same", "choose an interface whose address is each node's own"};
}

Outcome run(const Input& in) {
    const ClusterFacts& cluster = *in.cluster;
    doubt_if_blind(in);
    if (const UnknownOn* blind = lookup(cluster.unknown_traits, Aspect::address_family)) doubt_if_blind(in, *blind);
    if (!cluster.exchanged || cluster.nodes < 2) return not_applicable("there is no other node to connect to");
    if (cluster.paths.empty()) throw Unknown{"no path could be tried"};
    const std::vector<PathTrial> failed = broken(cluster.paths);
    if (failed.empty()) return passed();

    const auto [meaning, fix] = meaning_and_fix(failed.front().result);
    const Strings nodes = nodes_at_fault(cluster.paths);
    const bool avoidable = !cluster.working_interface.empty();
    Finding finding{
        .severity = Severity::fail,
        .owner = nodes.size() < cluster.nodes || !avoidable ? Owner::node : Owner::job,
        .subjects = {Subject::of(Aspect::paths)},
        .message = sformat("{} of {} trial connections failed: on {} they are {}. NCCL will hang or fail at its start.",
                           failed.size(), cluster.paths.size(), failed.front().via, meaning),
        .fix =
            avoidable ? sformat("use {}, which works between all nodes, or {}", cluster.working_interface, fix) : fix,
        .nodes = nodes};
    if (avoidable) finding.cures = {{.set = {{"NCCL_SOCKET_IFNAME", "=" + cluster.working_interface}}}};
    for (const PathTrial& trial : failed)
        if (finding.evidence.size() < most_evidence)
            finding.evidence.push_back(sformat("{} to {} at {}: {}{}", trial.from, trial.to, trial.address,
                                               meaning_and_fix(trial.result).first,
                                               trial.detail.empty() ? "" : " (" + trial.detail + ")"));
    return finding;
}

const Registration registration({
    .id = "cluster.path-broken",
    .summary = "A TCP connection between nodes fails on the interface that NCCL will use",
    .explanation =
        "Each node connects to its two neighbours on a ring and to the next beyond each, on an ephemeral "
        "port, and sends many full packets each way. If that fails, the other interfaces that all nodes have are "
        "tried, and one that works is recommended.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"socket.unreachable-interface", "cluster.different-network"},
    .run = run,
});

} // namespace preflight::cluster_path_broken
