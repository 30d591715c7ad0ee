#include "engine/check.h"
#include "probe/failures.h"

namespace preflight::probe_unfinished {

Outcome run(const Input& in) {
    const auto failures =
        filtered(in.facts.probe_failures, [](const ProbeFailure& failure) { return !failure.in_driver; });
    if (failures.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = subjects_of(failures),
                   .message =
                       sformat("The tool could not get past {}, so some checks could not look.", steps_of(failures)),
                   .evidence = mapped(failures, describe_failure),
                   .fix = "see whether that file or name can be reached; if it can, report this with a snapshot"};
}

const Registration registration({
    .id = "probe.unfinished",
    .summary = "A probe did not finish, and not because of a driver",
    .explanation = "A stalled network mount, a slow name server or a limit on processes can stop a probe. The checks "
                   "that needed it are reported as unknown. This proves no fault in the node, so it never drains "
                   "one.",
    .scope = Scope::node,
    .rests_on = RestsOn::nothing,
    .action = Action::none,
    .run = run,
});

} // namespace preflight::probe_unfinished
