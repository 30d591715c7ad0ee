#include "engine/check.h"
#include "gpu/gpus.h"
#include "probe/failures.h"

namespace preflight::probe_driver_hung {

Outcome run(const Input& in) {
    const std::vector<ProbeFailure> failures = driver_failures(in.facts, true);
    if (failures.empty()) return passed();
    // MPS makes a client wait while another user's server has work, or for ever if its daemon is stopped.
    if (failures.size() == 1 && failures.front().probe == Probe::cuda && sees_mps_daemon(in.facts))
        return Finding{.severity = Severity::fail,
                       .owner = Owner::job,
                       .subjects = subjects_of(failures),
                       .message = sformat("CUDA hung in {}, and an MPS daemon is running, for which it may be waiting. "
                                          "The job would hang there too.",
                                          steps_of(failures)),
                       .evidence = mapped(failures, describe_failure),
                       .fix = how_to_mend_mps};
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
    .explanation =
        "The tool calls NVML, the CUDA driver and libibverbs in child processes. A call has hung if it shows "
        "no progress for --timeout, or for longer where persistence mode is off. The job makes the same calls, "
        "and would hang in the same place. If only CUDA hangs and an MPS daemon is running, the node is not "
        "blamed, since any user can start one.",
    .scope = Scope::node,
    .needs = need::drivers,
    .may_read = need::daemons,
    .rests_on = RestsOn::nothing,
    .action = Action::reboot,
    .run = run,
});

} // namespace preflight::probe_driver_hung
