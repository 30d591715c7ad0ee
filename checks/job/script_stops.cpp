#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_script_stops {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::stop); }

const Registration registration({
    .id = "job.script-stops",
    .summary = "The script will stop at an unset variable before its launch",
    .explanation = "Under `set -u`, and at ${NAME:?}, the shell ends at a variable that nothing has set. It is a "
                   "warning where a module, or the place from which the job is submitted, may set it.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_script_stops
