#include "cluster/blame.h"
#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_rdma_path_broken {

Outcome run(const Input& in) {
    if (!in.cluster->wants_rdma_paths) return not_applicable("it needs --live");
    doubt_if_blind(in);
    if (in.cluster->nodes < 2 || !in.cluster->traits.contains(Aspect::link_layer))
        return not_applicable("no RDMA is used between nodes");
    if (in.cluster->rdma_paths.empty()) throw Unknown{"no write could be tried; it takes like rails on both nodes"};
    const std::vector<PathTrial> failed = broken(in.cluster->rdma_paths);
    if (failed.empty()) return passed();
    // A node whose own write fails too, as well as the one to it, is the end at fault.
    std::set<std::string> senders;
    std::set<std::string> receivers;
    for (const PathTrial& trial : failed) {
        senders.insert(trial.from);
        receivers.insert(trial.to);
    }
    Finding finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::paths)},
        .affects = {Subject::of(Aspect::collectives)},
        .message =
            sformat("{} of {} RDMA writes between nodes failed. NCCL's first traffic there will fail with error 12.",
                    failed.size(), in.cluster->rdma_paths.size()),
        .fix = "check that rail's address, routes and switch port; on InfiniBand, its partition key"};
    for (const PathTrial& trial : failed) {
        if (receivers.contains(trial.from) || !senders.contains(trial.to)) finding.nodes.push_back(trial.from);
        if (senders.contains(trial.to) || !receivers.contains(trial.from)) finding.nodes.push_back(trial.to);
        if (finding.evidence.size() < most_evidence)
            finding.evidence.push_back(
                sformat("{} {} to {} {}: {}", trial.from, trial.via, trial.to, trial.address, trial.detail));
    }
    return finding;
}

const Registration registration({
    .id = "cluster.rdma-path-broken",
    .summary = "An RDMA write to the next node fails on a rail",
    .explanation = "With --live and --cluster, each node writes 1 MiB on each rail to the same rail of the next "
                   "node, with the GID that NCCL would use.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"cluster.different-network"},
    .trial = TrialKind::rdma_paths,
    .run = run,
});

} // namespace preflight::cluster_rdma_path_broken
