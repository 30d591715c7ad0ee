#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_login_node {

Outcome run(const Input& in) {
    const Reading& reading = *in.facts.job.reading;
    if (!reading.submits || reading.lost) return not_applicable("COMMAND is not known to start the job elsewhere");
    if (!in.facts.devices->gpus.empty() || !is_login_node(in.facts)) return passed();
    return Finding{
        .severity = Severity::warn,
        .subjects = {Subject::of(Aspect::host_name)},
        .message = sformat("{} has no GPU, and COMMAND will start the job on other nodes, none of which was checked.",
                           in.facts.host),
        .fix = !reading.tool_goes.known()
                   ? "run the tool on the job's nodes, or try the line on a snapshot of one with --from and --dry-run"
                   : "run the tool behind the launcher: " + where_tool_goes(*reading.tool_goes)};
}

const Registration registration({
    .id = "job.login-node",
    .summary = "The tool stands in front of srun, on a node that is not the job's",
    .explanation = "On a login node, or in a launcher's pod, the tool would judge a machine on which no rank runs. Put "
                   "it behind srun or mpirun, so that each of the job's nodes runs it.",
    .needs = need::devices,
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_login_node
