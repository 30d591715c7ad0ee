#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_srun_forgotten {

Outcome run(const Input& in) {
    if (auto found = objections_of_kind(in, Objection::Kind::no_srun); !found.empty()) return found;
    const Shape& shape = in.plan.shape;
    const bool is_batch_script = in.setting("SLURM_JOB_ID") != nullptr && in.setting("SLURM_NODEID") != nullptr &&
                                 in.setting("SLURM_STEP_ID") == nullptr;
    if (!is_batch_script) return not_applicable("this is no batch script");
    const LaunchStage* launcher = node_launcher(in);
    if (launcher == nullptr || task_launcher(in) != nullptr || !shape.spans_nodes() || shape.nodes->is_range ||
        shape.nodes->origin.kind == Origin::Kind::scheduler)
        return passed();
    // With fewer nodes than it waits for, the others are another job's, or the counts are wrong.
    if (!shape.task_nodes || shape.task_nodes->value < shape.nodes->value) return passed();
    return Finding{
        .severity = Severity::fail,
        .subjects = {Subject::of(Aspect::job_shape)},
        .message = sformat(
            "The launcher will wait for {} nodes, but a batch script runs on one and there is no srun before it.",
            shape.nodes->value),
        .evidence = {shape.nodes->origin.text},
        .fix = "start it once on each node, with `srun --ntasks-per-node=1 ncclpreflight --` before it"};
}

const Registration registration({
    .id = "job.srun-forgotten",
    .summary = "A batch script starts a launcher of several nodes without srun",
    .explanation = "A batch script runs once, on the allocation's first node. A torchrun, accelerate or server there "
                   "waits for the others, which nothing starts.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_srun_forgotten
