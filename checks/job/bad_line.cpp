#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_bad_line {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::line); }

const Registration registration({
    .id = "job.bad-line",
    .summary = "A launcher will refuse its options, or not do what they seem to say",
    .explanation =
        "An option whose value came out empty, DeepSpeed's filters on hosts that it does not have, variables that "
        "srun's --export drops, and a job of several nodes behind `docker run` without --network host.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_bad_line
