#include "engine/check.h"
#include "nvls/slots.h"

namespace preflight::nvls_capacity {

Outcome run(const Input& in) {
    if (!in.plan.nvls->off_because.empty()) return not_applicable("NVLS is off: " + in.plan.nvls->off_because);
    if (in.plan.nvls->communicators) return not_applicable("the job gave its count");
    if (!in.profile.multicast_slots) return not_applicable("no slot count is known for this switch");
    const std::int64_t slots = slots_of_switch(in);
    return Finding{
        Severity::info,
        Owner::job,
        sformat("The {} multicast slots are sure to hold {} communicators. FSDP with an integer reshard_after_forward "
                "makes more, some for each layer: check with --communicators or --mesh.",
                slots, slots / in.plan.rules.most_slots_each),
        {},
        "give the count with --communicators or --mesh"};
}

const Registration registration({
    .id = "nvls.capacity",
    .summary = "How many communicators fit, when the job does not say how many it has",
    .explanation = "The tool cannot see how many communicators a program will make, so without --communicators or "
                   "--mesh it only gives the limit.",
    .run = run,
});

} // namespace preflight::nvls_capacity
