#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_not_exported {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::unexported); }

const Registration registration({
    .id = "job.not-exported",
    .summary = "A script sets a variable for the job and never exports it",
    .explanation = "NAME=VALUE on a line of its own reaches no program, unless the name is exported already. A "
                   "variable that the script itself reads raises no alarm.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_not_exported
