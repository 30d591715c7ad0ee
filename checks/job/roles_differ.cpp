#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_roles_differ {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::variables); }

const Registration registration({
    .id = "job.roles-differ",
    .summary = "A manifest gives a variable to only some of a job's ranks",
    .explanation = "A leader and its workers have a template each, and ranks that choose different algorithms, "
                   "protocols or networks wait for each other for ever. In an MPIJob, sshd starts the ranks, so they "
                   "get none of the worker's variables.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_roles_differ
