#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_tasks_share_gpus {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::shared_gpus); }

const Registration registration({
    .id = "job.tasks-share-gpus",
    .summary = "Several tasks of a node will take the same GPU, or one that they cannot see",
    .explanation = "Each torchrun numbers its ranks from GPU 0, so a node needs one task for it, and not one for each "
                   "GPU. A task that Slurm has bound to its own GPU sees that as GPU 0, whatever its local rank.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_tasks_share_gpus
