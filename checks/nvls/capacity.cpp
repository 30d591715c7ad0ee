#include "engine/check.h"
#include "nvls/slots.h"

namespace preflight::nvls_capacity {

Outcome run(const Input& in) {
    // Also given where a variable has split the node. Otherwise undoing that would raise a new finding, and could not
    // be advised.
    if (const auto obstacle = in.plan.nvls->obstacle; obstacle && obstacle != NvlsObstacle::split_node)
        return not_applicable("NVLS is off: " + describe(*obstacle, in.plan));
    if (declares_communicators(in)) return not_applicable("the job gave its count");
    if (!in.profile.multicast_slots) return not_applicable("no slot count is known for this switch");
    const std::uint64_t slots = slots_of_switch(in);
    return Finding{
        .severity = Severity::info,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::multicast)},
        .message = sformat(
            "The {} multicast slots are sure to hold {} communicators. FSDP with an integer reshard_after_forward "
            "makes more, some for each layer: check with --communicators or --mesh.",
            slots, slots / static_cast<std::uint64_t>(in.plan.behaviour.most_slots_each)),
        .fix = "give the count with --communicators or --mesh",
        .background = true};
}

const Registration registration({
    .id = "nvls.capacity",
    .summary = "How many communicators fit, when the job does not say how many it has",
    .explanation = "The tool cannot see how many communicators a program will make, so without --communicators or "
                   "--mesh it only gives the limit.",
    .needs = need::variables + need::gpus,
    .run = run,
});

} // namespace preflight::nvls_capacity
