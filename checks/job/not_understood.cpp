#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_not_understood {

Outcome run(const Input& in) {
    const std::optional<BlindSpot> unread = unread_launch(in.facts, in.plan);
    if (!unread) {
        in.assume(reading_of(in.facts.job).main_command, {});
        return passed();
    }
    return Finding{.severity = Severity::warn,
                   .subjects = {Subject::of(Aspect::job_shape)},
                   .message = unread->missing,
                   .fix = unread->fix,
                   .is_blind_spot = true};
}

const Registration registration({
    .id = "job.not-understood",
    .summary = "The job's launcher or shape was not read",
    .explanation = "The tool reads COMMAND and its scripts, and never runs them. Where that leads to no launch, or to "
                   "one whose counts are computed, the verdict is UNSURE. Behind a line that cannot be followed, the "
                   "job's libraries and variables are unknown: the node's own faults still count, and nothing else "
                   "fails or is advised. Put the tool directly before the launcher.",
    .may_read = need::libraries,
    .applies = {has_command()},
    .caused_by = {"job.bad-file", "job.bad-line", "job.script-stops", "socket.rendezvous-unreachable"},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_not_understood
