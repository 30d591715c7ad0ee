#include "engine/check.h"
#include "live/without_live.h"

namespace preflight::live_nccl_all_reduce {

Outcome run(const Input& in) {
    if (!in.facts.trials) return without_live();
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    const char* fix = "see to any other finding first, then run the job with NCCL_DEBUG=INFO";
    if (!trial.failure.empty())
        return Finding{Severity::fail,
                       Owner::job,
                       sformat("A trial all-reduce {}. The job would do the same.", trial.failure),
                       {},
                       fix};
    if (trial.error)
        return Finding{
            Severity::fail, Owner::job, sformat("A trial all-reduce failed: {}.", trial.error->describe()), {}, fix};
    if (trial.wrong_values == 0) return passed();
    return Finding{Severity::fail,
                   Owner::node,
                   sformat("A trial all-reduce over {} gave {}. The job would compute wrong results.",
                           counted(trial.gpus, "GPU"), counted(trial.wrong_values, "wrong value")),
                   {},
                   "take the node out of service; check ACS and the IOMMU, then run dcgmi diag -r 3"};
}

const Registration registration({
    .id = "live.nccl-all-reduce",
    .summary = "A real all-reduce fails, hangs or gives wrong results",
    .explanation = "With --live, the tool runs an all-reduce over the job's GPUs on this node, through the job's own "
                   "libnccl and variables, and compares every value. Wrong values are the node's fault. An error or "
                   "a hang can be either's, so it is held against the job.",
    .superseded_by = {"live.nvls-bind"},
    .run = run,
});

} // namespace preflight::live_nccl_all_reduce
