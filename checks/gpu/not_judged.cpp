#include "engine/blind_spots.h"
#include "engine/check.h"

namespace preflight::gpu_not_judged {

Outcome run(const Input& in) {
    if (!in.facts.devices->gpus.empty() || !*in.facts.devices->amd_gpus) return passed();
    const BlindSpot foreign = foreign_gpus(in.facts).value();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::gpu_model)},
                   .message = foreign.missing,
                   .fix = foreign.fix,
                   .is_blind_spot = true};
}

const Registration registration({
    .id = "gpu.not-judged",
    .summary = "The node's GPUs are AMD's, which the tool does not judge",
    .explanation = "The launch line, the limits and the network are still judged, by NCCL's rules. The verdict is "
                   "UNSURE at best.",
    .scope = Scope::node,
    .needs = need::devices,
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::gpu_not_judged
