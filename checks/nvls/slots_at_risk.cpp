#include "engine/check.h"
#include "nvls/slots.h"

namespace preflight::nvls_slots_at_risk {

Outcome run(const Input& in) {
    const SlotDemand demand = slot_demand(in);
    const std::uint64_t slots = slots_of_switch(in);
    if (demand.slots.most <= slots || demand.slots.least > slots) return passed();
    return Finding{
        .severity = Severity::warn,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::multicast)},
        .message = sformat("{} communicators need {} to {} multicast slots, by the algorithms that they use, and the "
                           "NVSwitches have {}. If they run out, with NCCL {} {}",
                           demand.communicators, demand.slots.least, demand.slots.most, slots, in.plan.release->text(),
                           failed_bind_issue(in).effect),
        .fix = how_to_take_fewer_slots,
        .cures = {nvls_off()}};
}

const Registration registration({
    .id = "nvls.slots-at-risk",
    .summary = "Whether the communicators fit in the multicast slots depends on what they do",
    .explanation = "From 2.22.3 to 2.31 a communicator takes one slot at once and a second at its first NVLS "
                   "collective, which four GPUs or fewer of one node do not run. With 128 slots, 64 always fit and 129 "
                   "never do.",
    .needs = need::variables + need::gpus,
    .applies = {nvls_is_on(), communicators_counted()},
    .run = run,
});

} // namespace preflight::nvls_slots_at_risk
