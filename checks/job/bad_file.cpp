#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_bad_file {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::file); }

const Registration registration({
    .id = "job.bad-file",
    .summary = "A script or a launcher's file is missing or malformed",
    .explanation = "Each file is read by the rules of its real reader: the shell, accelerate, DeepSpeed, mpirun, uv or "
                   "the framework. The shell keeps the carriage return of a CRLF line, and DeepSpeed crashes on a "
                   "comment in .deepspeed_env. A Python program that is missing raises no alarm.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_bad_file
