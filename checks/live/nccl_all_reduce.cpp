#include "engine/check.h"

namespace preflight::live_nccl_all_reduce {

Outcome run(const Input& in) {
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    const char* fix = "see to any other finding first, then run the job with NCCL_DEBUG=INFO";
    if (!trial.failure.empty())
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::collectives)},
                       .message = sformat("A trial all-reduce {}. The job would do the same.", trial.failure),
                       .fix = fix};
    if (trial.error)
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::collectives)},
                       .message = sformat("A trial all-reduce failed: {}.", trial.error->describe()),
                       .fix = fix};
    if (const auto gpus = in.assume(attempt([&] { return std::ssize(in.plan.gpus->used); }), 0); trial.gpus < gpus)
        in.doubt = Unknown{sformat("it worked on {} of the job's {} GPUs; the others were busy", trial.gpus, gpus)};
    if (trial.wrong_values == 0) return passed();
    return Finding{.severity = Severity::fail,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::collectives)},
                   .message = sformat("A trial all-reduce over {} gave {}. The job would compute wrong results.",
                                      counted(trial.gpus, "GPU"), counted(trial.wrong_values, "wrong value")),
                   .fix = "take the node out of service; check ACS and the IOMMU, then run dcgmi diag -r 3"};
}

const Registration registration({
    .id = "live.nccl-all-reduce",
    .summary = "A real all-reduce fails, hangs or gives wrong results",
    .explanation = "With --live, the tool runs an all-reduce over the job's GPUs on this node, through the job's own "
                   "libnccl and variables, and compares every value. A single GPU gets a communicator of one "
                   "rank. Wrong values are the node's fault. An error or "
                   "a hang can be either's, so it is held against the job.",
    .needs = need::variables + need::gpus,
    .may_read = need::system,
    .caused_by = {"live.nvls-bind"},
    .trial = TrialKind::all_reduce,
    .second_family = "nccl",
    .run = run,
});

} // namespace preflight::live_nccl_all_reduce
