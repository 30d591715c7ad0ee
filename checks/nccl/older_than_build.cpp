#include "engine/check.h"
#include "nccl/libraries.h"
#include "preconditions.h"

namespace preflight::nccl_older_than_build {

Outcome run(const Input& in) {
    const std::optional<Torch>& torch = in.facts.software->program.torch;
    if (!torch || !torch->built_for_nccl) return not_applicable("the program does not say which NCCL it was built for");
    if (*in.plan.release >= *torch->built_for_nccl) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::nccl)},
                   .message =
                       sformat("torch {} was built for NCCL {} and will load {}. It may use what that release lacks.",
                               torch->version, torch->built_for_nccl->text(), in.plan.release->text()),
                   .evidence = library_evidence(in),
                   .fix = how_to_load_right_nccl(in),
                   .cures = other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.older-than-build",
    .summary = "The loaded NCCL is older than the one that torch was built for",
    .explanation = "torch.cuda.nccl.version() gives the release of the build, not the one that loads, so this goes "
                   "unnoticed. A newer NCCL is fine.",
    .needs = need::libraries,
    .applies = {nccl_found()},
    .caused_by = {"nccl.missing-symbols", "nccl.wheels-collide"},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_older_than_build
