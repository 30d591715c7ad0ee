#include "engine/check.h"
#include "live/tried_cures.h"

namespace preflight::live_nccl_all_reduce {

Finding fault_in(const AllReduceTrial& trial) {
    Finding finding{.severity = Severity::fail,
                    .owner = Owner::job,
                    .subjects = {Subject::of(Aspect::collectives)},
                    .message = sformat("A trial all-reduce {}. The job would do the same.", outcome_text(trial)),
                    .fix = "see to any other finding first, then run the job with NCCL_DEBUG=INFO"};
    if (!trial.failure.empty() || trial.error) return finding;
    finding.owner = Owner::node;
    finding.message = sformat("A trial all-reduce over {} {}. The job would compute wrong results.",
                              counted(trial.gpus, "GPU"), outcome_text(trial));
    finding.fix = "take the node out of service; check ACS and the IOMMU, then run dcgmi diag -r 3";
    return finding;
}

Outcome run(const Input& in) {
    if (const CureTrial* cure = tried_cure_in_force(in)) {
        const Workaround workaround = workaround_of(*cure, in);
        return Finding{.severity = Severity::info,
                       .owner = workaround.owner,
                       .subjects = {Subject::of(Aspect::collectives)},
                       .message = sformat("{} works around a fault that a trial found. With it the all-reduce {}.",
                                          cure->text(), outcome_text(cure->all_reduce)),
                       .fix = workaround.repair,
                       .is_caveat = true};
    }
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    if (!trial.worked()) return with_tried_cures(fault_in(trial), in);
    if (const auto gpus = in.assume(attempt([&] { return std::ssize(in.plan.gpus->used); }), 0); trial.gpus < gpus)
        in.doubt = Unknown{sformat("it worked on {} of the job's {} GPUs; the others were busy", trial.gpus, gpus)};
    return passed();
}

const Registration registration({
    .id = "live.nccl-all-reduce",
    .summary = "A real all-reduce fails, hangs or gives wrong results",
    .explanation = "With --live, the tool runs an all-reduce over the job's GPUs on this node, through the job's own "
                   "libnccl and variables, and compares every value. A single GPU gets a communicator of one "
                   "rank. After a fault it tries again with less P2P, and with cuMem, NVLS or GPUDirect off, and "
                   "recommends the first that works. Wrong values are the node's fault. An error or a hang can be "
                   "either's, so it is held against the job, unless the cure points to the node.",
    .needs = need::variables + need::gpus,
    .may_read = need::rails,
    .caused_by = {"live.nvls-bind", "live.peer-copy"},
    .trial = TrialKind::all_reduce,
    .second_family = "nccl",
    .run = run,
});

} // namespace preflight::live_nccl_all_reduce
