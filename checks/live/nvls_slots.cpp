#include <utility>

#include "engine/check.h"

#include "nvls/slots.h"

namespace preflight::live_nvls_slots {

Outcome run(const Input& in) {
    const MulticastTrial& trial = *in.facts.trials->multicast;
    const SlotDemand demand = slot_demand(in);
    if (std::cmp_greater_equal(trial.bound, demand.slots.most)) return passed();
    if (trial.bound == 0) throw Unknown{"not even one group could be bound"};
    if (!trial.error) throw Unknown{"slots are counted only when the job has the whole switch fabric to itself"};
    const KnownIssue& issue = failed_bind_issue(in);
    return Finding{
        .severity = std::cmp_less(trial.bound, demand.slots.least) ? issue.severity : Severity::warn,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::multicast)},
        .message = sformat(
            "Only {} multicast slots are free, and {} communicators need {} to {}. When they run out, with NCCL {} {}",
            trial.bound, demand.communicators, demand.slots.least, demand.slots.most, in.plan.release->text(),
            issue.effect),
        .evidence = {trial.error->describe()},
        .fix = std::string(how_to_take_fewer_slots) + ". If nothing else runs here, slots have leaked: reset the GPUs",
        .cures = {nvls_off()}};
}

const Registration registration({
    .id = "live.nvls-slots",
    .summary = "Fewer multicast slots are free than the job needs",
    .explanation = "With --live and a count of communicators, the tool binds groups until it has as many as the job "
                   "can need. Taking slots can crash a neighbour, so it counts only when the job has every GPU of "
                   "the switch fabric and none is busy.",
    .needs = need::variables + need::gpus,
    .may_read = need::system,
    .applies = {nvls_is_on(), communicators_counted()},
    .caused_by = {"nvls.slots-exhausted"},
    .trial = TrialKind::multicast,
    .second_family = "nvls",
    .run = run,
});

} // namespace preflight::live_nvls_slots
