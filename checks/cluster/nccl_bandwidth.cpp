#include "cluster/job_trial.h"
#include "plan/speed_model.h"

namespace preflight::cluster_nccl_bandwidth {

Finding slow_nodes(const JobTrial& trial, const PairVerdicts& verdicts, Finding finding) {
    finding.severity = Severity::warn;
    finding.nodes = verdicts.slow_nodes();
    const TeamTrial& example = *first(trial.pairs, [&](const TeamTrial& pair) {
        return verdicts.is_slow(pair) && contains(pair.hosts, finding.nodes.front());
    });
    finding.message +=
        sformat(" Every pair of nodes that holds {} is slow: busbw {:.2f} GB/s, against {:.2f} without.",
                host_list(finding.nodes), example.bandwidth().bus, verdicts.usual_bandwidth(example.gpus));
    finding.evidence = team_evidence(trial.pairs, finding.nodes);
    finding.fix = "leave the node out of the job; check its links' rates and errors, its PCIe links and its clocks";
    return finding;
}

/// Of two nodes that were each tried alone; null if neither is much slower.
const TeamTrial* slower_alone(const std::vector<TeamTrial>& alone) {
    if (alone.size() != 2 || alone.front().gpus != alone.back().gpus) return nullptr;
    if (!all(alone, [](const TeamTrial& node) { return node.result == TeamResult::works; })) return nullptr;
    const double best = std::max(alone.front().bandwidth().bus, alone.back().bandwidth().bus);
    return first(alone, [&](const TeamTrial& node) { return node.bandwidth().bus < share_of_usual * best; });
}

Outcome run(const Input& in) {
    const JobTrial& trial = job_trial(in);
    const TeamTrial& whole = trial.whole;
    const PairVerdicts verdicts(trial.pairs);
    Finding finding{.severity = Severity::info,
                    .owner = Owner::node,
                    .subjects = {Subject::of(Aspect::bandwidth)},
                    .message = sformat("An all-reduce of {} {} ", size_text(whole.bytes), extent_of(whole)),
                    .fix = "none is needed"};
    const bool finished = whole.result == TeamResult::works;
    finding.message += finished ? sformat("ran at {}.", whole.bandwidth().text()) : "did not finish.";
    if (!verdicts.slow_nodes().empty()) return slow_nodes(trial, verdicts, finding);
    if (!finished) throw Unknown{"the all-reduce did not finish"};
    if (whole.gpus == 1) return not_applicable("one GPU sends nothing");

    const auto is_fast = [&](const TeamTrial& team) {
        return team.result == TeamResult::works && team.bandwidth().bus >= trial.floor;
    };
    if (is_fast(whole)) {
        finding.background = true;
        return finding;
    }
    if (trial.expected > 0) finding.message += sformat(" About {} GB/s is modelled.", speed_text(trial.expected));
    finding.message += sformat(" Below {} GB/s is slow.", speed_text(trial.floor));
    if (any(trial.pairs, is_fast)) { // over very many ranks, latency alone can do this
        finding.message += " Pairs of nodes are not slow, and no node stands out.";
        finding.fix = "if the job is slow too, check the switches between the nodes";
        return finding;
    }
    finding.severity = Severity::warn;
    if (const TeamTrial* slower = slower_alone(trial.alone)) {
        finding.nodes = slower->hosts;
        finding.message += sformat(" Alone, {} is much slower than the other node.", slower->hosts.front());
        finding.evidence = team_evidence(trial.alone, whole.hosts);
        finding.fix = "leave the node out of the job; check its NVLinks, its PCIe links and its clocks";
        return finding;
    }
    finding.owner = Owner::job;
    finding.nodes = whole.hosts;
    finding.fix = "compare the NCCL variables with a fast job's, and check the fabric for congestion";
    return finding;
}

const Registration registration({
    .id = "cluster.nccl-bandwidth",
    .summary = "How fast a real all-reduce over the whole job is, and which node slows it",
    .explanation = "busbw is as in nccl-tests. Below 70% of the rails' rate, or where that is unknown, pairs of nodes "
                   "are timed. A node is named if each of its pairs is below 60% of the better pairs. A job below 70% "
                   "of its modelled speed is slow as a whole; less is asked with a message under 1 GiB, and never "
                   "more than a profile's busbw_floor. These shares are estimates.",
    .may_read = ProbeSet::all(),
    .applies = {job_was_tried()},
    .caused_by = {"live.nccl-bandwidth", "cluster.different-adapters"},
    .trial = TrialKind::job_bandwidth,
    .second_family = "live",
    .run = run,
});

} // namespace preflight::cluster_nccl_bandwidth
