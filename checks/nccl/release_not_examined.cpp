#include "engine/check.h"
#include "preconditions.h"

namespace preflight::nccl_release_not_examined {

Outcome run(const Input& in) {
    constexpr Version oldest{2, 18};
    const Version release = *in.plan.release;
    if (release >= oldest && release <= newest_examined) return passed();
    const bool older = release < oldest;
    return Finding{
        .severity = Severity::info,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::nccl)},
        .message =
            sformat("NCCL {} is {} than any release that this tool knows, so it is judged by the rules of {}.",
                    release.text(), older ? "older" : "newer", older ? oldest.major_minor() : newest_examined.text()),
        .fix = older ? "upgrade NCCL" : "upgrade ncclpreflight"};
}

const Registration registration({
    .id = "nccl.release-not-examined",
    .summary = "The loaded NCCL lies outside the releases that the tool knows",
    .explanation = "An older release is judged by the rules of 2.18, and a newer one by the newest. Predictions may "
                   "then be wrong.",
    .needs = need::libraries,
    .applies = {nccl_found()},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_release_not_examined
