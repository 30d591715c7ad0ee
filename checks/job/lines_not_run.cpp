#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_lines_not_run {

Outcome run(const Input& in) {
    const Reading& reading = *in.facts.job.reading;
    if (reading.lost) return not_applicable("the job was not followed to its end");
    if (reading.not_run.empty()) return passed();
    return Finding{.severity = Severity::info,
                   .subjects = mapped(reading.not_run,
                                      [](const Remark& line) {
                                          return Subject{Subject::Kind::input, line.place};
                                      }),
                   .message = "These were not followed, and the job was judged without them.",
                   .evidence = mapped(reading.not_run,
                                      [](const Remark& line) { return sformat("{}: {}", line.place, line.text); }),
                   .fix = "to have them count, put `ncclpreflight --` on the launch line itself"};
}

const Registration registration({
    .id = "job.lines-not-run",
    .summary = "Some lines of the job's scripts would have to be run to know what they do",
    .explanation = "`module load`, a `source` of a file that cannot be read, and a value that a program prints are "
                   "passed over. What the script sets after them is certain. A finding on what they could have changed "
                   "is at most a warning, with no advice, and none is made on a library that they may replace.",
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_lines_not_run
