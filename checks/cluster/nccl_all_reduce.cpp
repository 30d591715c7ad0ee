#include "cluster/job_trial.h"

namespace preflight::cluster_nccl_all_reduce {

/// Those that the smaller communicators single out.
Strings culprits(const JobTrial& trial) {
    const std::vector<TeamTrial> broken = filtered(trial.alone, &TeamTrial::is_broken);
    const bool other_works = any(trial.alone, [](const TeamTrial& node) { return node.result == TeamResult::works; });
    return broken.size() == 1 && other_works ? broken.front().hosts : PairVerdicts(trial.pairs).broken_nodes();
}

std::string what_happened(const TeamTrial& whole) {
    if (whole.result == TeamResult::wrong_values) return "gave wrong values";
    return whole.result == TeamResult::failed ? "failed" : "hung";
}

Outcome run(const Input& in) {
    const JobTrial& trial = job_trial(in);
    const TeamTrial& whole = trial.whole;
    const Strings at_fault = culprits(trial);
    if (whole.result == TeamResult::untried && at_fault.empty()) throw Unknown{whole.trouble};
    const std::vector<TeamTrial> broken_pairs = filtered(trial.pairs, &TeamTrial::is_broken);
    if (whole.result == TeamResult::works && broken_pairs.empty()) return passed();

    Finding finding{.severity = Severity::fail,
                    .owner = whole.result == TeamResult::wrong_values ? Owner::node : Owner::job,
                    .subjects = {Subject::of(Aspect::collectives)},
                    .message =
                        sformat("A real all-reduce {} {}: {}.", extent_of(whole), what_happened(whole), whole.trouble),
                    .fix = "see to any other finding first, then run the job with NCCL_DEBUG=INFO"};
    if (whole.result == TeamResult::works) {
        finding.message =
            sformat("A real all-reduce {} worked, and then one over two of them did not.", extent_of(whole));
        if (!any(broken_pairs, [](const TeamTrial& pair) { return pair.result == TeamResult::wrong_values; }))
            finding.severity = Severity::warn;
    }
    if (!at_fault.empty()) {
        finding.owner = Owner::node;
        finding.nodes = at_fault;
        finding.message += sformat(" Smaller ones work only without {}.", host_list(at_fault));
        finding.fix = "leave the node out of the job; check its adapters, cables and switch ports, and its GPUs";
    } else if (!broken_pairs.empty()) {
        for (const TeamTrial& pair : broken_pairs) append(finding.nodes, pair.hosts);
        finding.message += sformat(" {} of {} of nodes did not work, and no node stands out.", broken_pairs.size(),
                                   counted(trial.pairs.size(), "pair"));
    } else if (trial.pairs.empty() || trial.out_of_time) {
        const bool knows_where = whole.result == TeamResult::wrong_values && whole.hosts.size() > 2;
        finding.nodes = knows_where ? whole.troubled_hosts : whole.hosts;
        if (trial.out_of_time) finding.message += " No time was left to find the node at fault.";
        if (!trial.alone.empty() && !any(trial.alone, &TeamTrial::is_broken))
            finding.message += " It takes a third node to tell which end is at fault.";
    } else {
        finding.nodes = whole.troubled_hosts;
        finding.message += " No pair of nodes shows the fault.";
        if (whole.result == TeamResult::hung) { // it may only have needed longer to start
            finding.severity = Severity::warn;
            finding.fix = "check the switches between the nodes; a large job may need a longer --cluster-timeout";
        }
    }
    finding.evidence = team_evidence(trial.alone.empty() ? broken_pairs : trial.alone, finding.nodes);
    return finding;
}

const Registration registration({
    .id = "cluster.nccl-all-reduce",
    .summary = "A real all-reduce over the whole job fails, hangs or gives wrong values",
    .explanation = "With --live and --cluster, the ranks make one communicator through the job's own libnccl, plugin "
                   "and variables, and compare every value of an all-reduce. After a fault, up to three rounds of "
                   "node pairs follow. A node is named if it fails with two partners, one of which works with "
                   "another. Of two nodes, each is tried alone.",
    .may_read = ProbeSet::all(),
    .applies = {job_was_tried()},
    .caused_by = {"live.nccl-all-reduce", "live.nvls-bind", "cluster.rdma-path-broken"},
    .trial = TrialKind::job_all_reduce,
    .second_family = "live",
    .run = run,
});

} // namespace preflight::cluster_nccl_all_reduce
