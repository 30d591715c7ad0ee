#include "engine/check.h"
#include "live/without_live.h"
#include "nvls/slots.h"

namespace preflight::live_nvls_bind {

Outcome run(const Input& in) {
    constexpr int no_resources = 2;
    if (!in.facts.trials) return without_live();
    if (!in.plan.nvls->off_because.empty()) return not_applicable("NVLS is off: " + in.plan.nvls->off_because);
    const MulticastTrial& trial = *in.facts.trials->multicast;
    if (!trial.failure.empty())
        return Finding{Severity::fail,
                       Owner::node,
                       sformat("A trial multicast bind {}. The job would do the same.", trial.failure),
                       {},
                       "reset the GPUs and restart Fabric Manager, or reboot",
                       {nvls_off(false)}};
    if (trial.bound > 0 || !trial.error) return passed();
    const bool falls_back =
        attempt([&] {
            return failed_bind_rule(in).severity != Severity::fail && *in.plan.release < Version{2, 29};
        }).value_or(false);
    const bool full = trial.error->code == no_resources;
    return Finding{falls_back && trial.error->call == "cuMulticastBindMem" ? Severity::warn : Severity::fail,
                   full ? Owner::job : Owner::node,
                   sformat("Multicast is advertised, but in a trial {}. NCCL will {}.", trial.error->describe(),
                           falls_back ? "go on without NVLS, and can hang" : "abort at its start"),
                   {},
                   full ? "no slot is free: wait for the job that holds them, or turn NVLS off"
                        : "reset the GPUs and restart Fabric Manager, or reboot",
                   {nvls_off(false)}};
}

const Registration registration({
    .id = "live.nvls-bind",
    .summary = "A real multicast bind fails or hangs",
    .explanation = "With --live, the tool creates one multicast group over the job's GPUs and binds memory to it, as "
                   "NCCL will. Error 2 means that no slot is free; others, such as 401, mean that the fabric "
                   "software is broken.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::live_nvls_bind
