#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_slurm_request {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::slurm); }

const Registration registration({
    .id = "job.slurm-request",
    .summary = "Slurm will refuse what the job asks for, or grant something else",
    .explanation = "More GPUs or CPUs than the node has, counts that contradict each other, a step that is larger than "
                   "its job, and #SBATCH lines below the first command. What depends on the site or on the release of "
                   "Slurm is a warning: no request for GPUs, and GPUs or tasks that may be spread unevenly.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_slurm_request
