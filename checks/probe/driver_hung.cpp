#include "engine/check.h"
#include "probe/failures.h"

namespace preflight::probe_driver_hung {

Outcome run(const Input& in) {
    const std::vector<ProbeFailure> failures = driver_failures(in.facts, true);
    if (failures.empty()) return passed();
    return Finding{.severity = Severity::fail,
                   .owner = Owner::node,
                   .subjects = subjects_of(failures),
                   .message = sformat("The driver hung in {}. The job would hang there too.", steps_of(failures)),
                   .evidence = mapped(failures, describe_failure),
                   .fix = "read the kernel log, then reset the device or reboot the node"};
}

const Registration registration({
    .id = "probe.driver-hung",
    .summary = "A call into a driver never returned",
    .explanation = "The tool calls NVML, the CUDA driver and libibverbs in child processes under one deadline "
                   "(--timeout). The job makes the same calls, and would hang in the same place.",
    .scope = Scope::node,
    .needs = need::drivers,
    .rests_on = RestsOn::nothing,
    .run = run,
});

} // namespace preflight::probe_driver_hung
