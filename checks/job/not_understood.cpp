#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_not_understood {

Outcome run(const Input& in) {
    const std::optional<Remark>& lost = in.facts.job.reading->lost;
    if (!lost) return passed();
    const Remark* spot = in.facts.job.reading->tool_goes.if_known();
    return Finding{.severity = Severity::warn,
                   .subjects = {Subject::of(Aspect::job_shape)},
                   .message = sformat("The job cannot be followed{}: {}. {} was judged.",
                                      lost->is_in_file() ? " past " + lost->place : "", lost->text,
                                      is_login_node(in.facts) ? "This host has no GPU, so nothing" : "Only the node"),
                   .fix = spot == nullptr
                              ? "put `ncclpreflight --` directly before the launcher, on the line that starts it"
                              : "run the tool where the job starts, and install it there: " + where_tool_goes(*spot)};
}

const Registration registration({
    .id = "job.not-understood",
    .summary = "The launch enters a container, or cannot be followed without running it",
    .explanation = "The tool reads COMMAND and its scripts, and never runs them. Where that does not lead to the "
                   "launch, the job's libraries and variables are unknown: the node's own faults still count, and "
                   "nothing else fails or is advised. Put the tool directly before the launcher.",
    .applies = {has_command()},
    .caused_by = {"job.bad-file", "job.bad-line"},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_not_understood
