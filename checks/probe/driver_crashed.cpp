#include "engine/check.h"
#include "probe/failures.h"

namespace preflight::probe_driver_crashed {

Outcome run(const Input& in) {
    const std::vector<ProbeFailure> failures = driver_failures(in.facts, false);
    if (failures.empty()) return passed();
    return Finding{.severity = Severity::fail,
                   .owner = Owner::node,
                   .subjects = subjects_of(failures),
                   .message = sformat("The driver crashed in {}. The job would crash there too.", steps_of(failures)),
                   .evidence = mapped(failures, describe_failure),
                   .fix = "read the kernel log, and reinstall the driver's libraries"};
}

const Registration registration({
    .id = "probe.driver-crashed",
    .summary = "A call into a driver crashed",
    .explanation = "A vendor's library ended the child process that called it. The job loads the same library.",
    .scope = Scope::node,
    .needs = need::drivers,
    .rests_on = RestsOn::nothing,
    .run = run,
});

} // namespace preflight::probe_driver_crashed
