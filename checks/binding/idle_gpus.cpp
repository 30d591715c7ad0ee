#include "engine/check.h"
#include "job/reading.h"

namespace preflight::binding_idle_gpus {

Outcome run(const Input& in) {
    const std::optional<Count>& tasks = in.plan.shape.local_tasks;
    if (!in.facts.job.reading->one_gpu_for_each_task || !tasks)
        return not_applicable("the program does not take its GPU by its task's number");
    const std::size_t visible = in.plan.gpus->visible.size();
    if (tasks->value > 1 || visible < 2) return passed();
    return Finding{.severity = Severity::warn,
                   .subjects = {Subject::of(Aspect::local_ranks)},
                   .message =
                       sformat("The node gets one task, and JAX will give it only the first of its {} GPUs.", visible),
                   .evidence = {tasks->origin.text},
                   .fix = "start a task for each GPU, or list them all in JAX_LOCAL_DEVICE_IDS"};
}

const Registration registration({
    .id = "binding.idle-gpus",
    .summary = "JAX gives a node's only task one of its GPUs",
    .explanation = "Under srun or mpirun, jax.distributed.initialize() with no arguments gives each process the one "
                   "GPU of its local rank. With one task on a node, the others sit idle.",
    .needs = need::gpus,
    .applies = {has_command()},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_idle_gpus
