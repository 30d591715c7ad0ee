#include "engine/check.h"

#include "nvls/slots.h"

namespace preflight::live_nvls_bind {

Outcome run(const Input& in) {
    constexpr int no_resources = 2;
    const MulticastTrial& trial = *in.facts.trials->multicast;
    if (!trial.failure.empty())
        return Finding{.severity = Severity::fail,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::multicast)},
                       .affects = {Subject::of(Aspect::collectives)},
                       .message = sformat("A trial multicast bind {}. The job would do the same.", trial.failure),
                       .fix = "reset the GPUs and restart Fabric Manager, or reboot",
                       .cures = {nvls_off()}};
    if (trial.bound > 0) return passed();
    if (!trial.error) throw Unknown{"no bind was tried"};
    const bool falls_back =
        attempt([&] {
            return failed_bind_issue(in).severity != Severity::fail && *in.plan.release < Version{2, 29};
        }).value_or(false);
    const bool full = trial.error->code == no_resources;
    return Finding{
        .severity = falls_back && trial.error->call == "cuMulticastBindMem" ? Severity::warn : Severity::fail,
        .owner = full ? Owner::job : Owner::node,
        .subjects = {Subject::of(Aspect::multicast)},
        .affects = {Subject::of(Aspect::collectives)},
        .message = sformat("Multicast is advertised, but in a trial {}. NCCL will {}.", trial.error->describe(),
                           falls_back ? "go on without NVLS, and can hang" : "abort at its start"),
        .fix = full ? "no slot is free: wait for the job that holds them, or turn NVLS off"
                    : "reset the GPUs and restart Fabric Manager, or reboot",
        .cures = {nvls_off()}};
}

const Registration registration({
    .id = "live.nvls-bind",
    .summary = "A real multicast bind fails or hangs",
    .explanation = "With --live, the tool creates one multicast group over the job's GPUs and binds memory to it, as "
                   "NCCL will. Error 2 means that no slot is free; others, such as 401, mean that the fabric "
                   "software is broken.",
    .scope = Scope::node,
    .needs = need::variables + need::gpus,
    .may_read = need::system,
    .applies = {nvls_is_on()},
    .trial = TrialKind::multicast,
    .second_family = "nvls",
    .run = run,
});

} // namespace preflight::live_nvls_bind
