#include "cluster/job_trial.h"

namespace preflight::cluster_nccl_differs_from_plan {

Outcome run(const Input& in) {
    const JobTrial& trial = job_trial(in);
    std::optional<Finding> found;
    UnknownOn blind;
    for (const auto& [host, differences] : trial.differences) {
        if (!differences.known()) blind.add(host, differences.reason());
        if (differences.value_or({}).empty()) continue;
        const Finding own = finding_for(*differences, "the whole job's trial");
        if (!found) found = own;
        found->nodes.push_back(host);
        for (const Subject& subject : own.subjects) add_once(found->subjects, subject);
        if (own.message != found->message && found->evidence.size() < most_evidence)
            found->evidence.push_back(
                sformat("on {}: {}", host, join(mapped(*differences, &ChoiceDifference::text), "; ")));
    }
    if (found) return *found;
    doubt_if_blind(in, blind);
    return passed();
}

const Registration registration({
    .id = "cluster.nccl-differs-from-plan",
    .summary = "In the whole job's communicator, NCCL chose otherwise than planned",
    .explanation = "As live.nccl-differs-from-plan, for each rank of the communicator that --live and --cluster make. "
                   "Here NCCL connects to other nodes, so its log also shows whether it uses GPUDirect RDMA.",
    .may_read = ProbeSet::all(),
    .applies = {job_was_tried()},
    .caused_by = {"live.nccl-differs-from-plan", "live.nvls-bind", "live.nvls-slots"},
    .trial = TrialKind::job_choices,
    .second_family = "live",
    .run = run,
});

} // namespace preflight::cluster_nccl_differs_from_plan
