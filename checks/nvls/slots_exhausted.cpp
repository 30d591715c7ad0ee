#include "engine/check.h"
#include "nvls/slots.h"

namespace preflight::nvls_slots_exhausted {

Outcome run(const Input& in) {
    const SlotDemand demand = slot_demand(in);
    const std::uint64_t slots = slots_of_switch(in);
    if (demand.slots.least <= slots) return passed();
    Finding finding{.severity = Severity::warn,
                    .owner = Owner::job,
                    .subjects = {Subject::of(Aspect::multicast)},
                    .message = sformat("{} communicators need at least {} multicast slots and the NVSwitches have {}. ",
                                       demand.communicators, demand.slots.least, slots),
                    .fix = how_to_take_fewer_slots,
                    .cures = {nvls_off()}};
    if (in.facts.foresight && !in.plan.release.known()) {
        finding.message += "If the job's NCCL is one of the releases that cannot do without a slot, it will abort.";
        return finding;
    }
    const KnownIssue& issue = failed_bind_issue(in);
    finding.severity = issue.severity;
    finding.message += sformat("With NCCL {} {}", in.plan.release->text(), issue.effect);
    return finding;
}

const Registration registration({
    .id = "nvls.slots-exhausted",
    .summary = "The job's communicators need more multicast slots than the NVSwitches have",
    .explanation = "With NVLS, each communicator that has two or more GPUs of the node (three before 2.28.7) takes "
                   "at least one slot. An H100 or H200 board has 128. FSDP with an integer reshard_after_forward "
                   "makes a mesh for each layer, and a 4x2 mesh is six communicators. Give the count with "
                   "--communicators or --mesh. What happens then depends on the release.",
    .needs = need::variables + need::gpus,
    .applies = {nvls_is_on(), communicators_counted()},
    .run = run,
});

} // namespace preflight::nvls_slots_exhausted
