#include "engine/check.h"
#include "live/tried_cures.h"
#include "plan/peer_pairs.h"

namespace preflight::live_peer_copy {

std::string describe(const PeerCopy& copy, const CopyTrial& trial) {
    std::string outcome =
        sformat("arrived with {} in {}", counted(copy.wrong_bytes, "wrong byte"), size_text(trial.bytes));
    if (copy.error) outcome = "failed: " + copy.error->describe();
    if (!copy.failure.empty()) outcome = copy.failure;
    return sformat("copy from GPU {} to GPU {} {}", copy.from, copy.to, outcome);
}

Outcome run(const Input& in) {
    const std::vector<PeerPair> pairs = p2p_pairs(in.plan);
    if (pairs.empty()) return not_applicable("the job uses no P2P here");
    const CopyTrial& trial = *in.facts.trials->copies;
    Finding finding{.severity = Severity::fail,
                    .owner = Owner::node,
                    .affects = {Subject::of(Aspect::collectives), Subject::of(Aspect::pcie)}};
    if (!trial.failure.empty()) {
        finding.subjects = {Subject::every(Subject::Kind::gpu)};
        finding.message = sformat("A trial of the GPUs {}. The job would do the same.", trial.failure);
        finding.fix = "read the kernel log, and reset the GPUs";
        return finding;
    }
    Strings faults;
    std::size_t tried = 0;
    bool crosses_pcie = false;
    for (const PeerPair& pair : pairs) {
        const auto copies = filtered(trial.copies, [&](const PeerCopy& copy) { return pair.carried(copy); });
        tried += copies.empty() ? 0 : 1;
        for (const PeerCopy& copy : filtered(copies, std::not_fn(&PeerCopy::worked))) {
            faults.push_back(describe(copy, trial));
            add_once(finding.subjects, Subject::gpu(copy.from));
            add_once(finding.subjects, Subject::gpu(copy.to));
            crosses_pcie |= pair.crosses_pcie();
        }
    }
    if (faults.empty() && tried < pairs.size())
        throw Unknown{sformat("{} of {} of GPUs could be tried", tried, counted(pairs.size(), "pair"))};
    if (faults.empty()) return passed();
    finding.message = sformat("P2P is advertised, but a trial {}. The job would hang, fail or compute wrong results.",
                              faults.front());
    if (faults.size() > 1)
        finding.evidence = {sformat("{} of {} copies went wrong", faults.size(), trial.copies.size())};
    finding.fix = crosses_pcie ? "turn ACS off and boot with iommu=pt, or change the driver"
                               : "reset the GPUs, then run dcgmi diag -r 3";
    return with_tried_cures(finding, in);
}

const Registration registration({
    .id = "live.peer-copy",
    .summary = "A real copy between two GPUs fails, hangs or arrives damaged",
    .explanation = "With --live, the tool copies a buffer each way between every pair of GPUs for which the plan has "
                   "P2P, and compares the bytes. An all-reduce alone would try only the pairs on its rings. After a "
                   "fault it tries the all-reduce with those pairs off P2P, and recommends what works.",
    .needs = need::variables + need::gpus,
    .may_read = need::rails,
    .trial = TrialKind::peer_copy,
    .second_family = "topology",
    .run = run,
});

} // namespace preflight::live_peer_copy
