#include "compare/choices.h"
#include "engine/check.h"

namespace preflight::live_nccl_differs_from_plan {

Outcome run(const Input& in) {
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    if (!trial.failure.empty()) throw Unknown{"the all-reduce did not finish"};
    const ChoiceDifferences differences = differences_between(*trial.planned, *trial.chosen);
    if (differences.empty()) return passed();
    return finding_for(differences, "a trial");
}

const Registration registration({
    .id = "live.nccl-differs-from-plan",
    .summary = "NCCL says that it chose otherwise than the plan predicts",
    .explanation = "With --live, the tool reads NCCL's own log of the trial all-reduce, and compares the bootstrap "
                   "interface, the network, the adapters, GPUDirect RDMA and NVLS with the plan. Either something "
                   "that no probe sees has changed NCCL's mind, or the prediction is wrong.",
    .needs = need::variables + need::gpus,
    .may_read = need::rails,
    .caused_by = {"live.nvls-bind", "live.nvls-slots"},
    .trial = TrialKind::all_reduce,
    .second_family = "nccl",
    .run = run,
});

} // namespace preflight::live_nccl_differs_from_plan
