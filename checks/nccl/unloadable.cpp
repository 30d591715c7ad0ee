#include "engine/check.h"
#include "nccl/libraries.h"
#include "preconditions.h"

namespace preflight::nccl_unloadable {

Outcome run(const Input& in) {
    const NcclLibrary* nccl = in.plan.nccl();
    if (nccl->load_error.empty()) return passed();
    return Finding{.severity =
                       in.facts.software->program.needs_nccl ? if_program_is_sure(in, Severity::fail) : Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::nccl)},
                   .message = sformat("{} will not load: {}.", nccl->path, nccl->load_error),
                   .evidence = library_evidence(in),
                   .fix = how_to_load_right_nccl(in),
                   .cures = other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.unloadable",
    .summary = "The libnccl that the loader finds cannot be loaded",
    .explanation = "The file is cut short or is no library, or it needs another library that is missing. The loader "
                   "stops at it and does not look further.",
    .needs = need::libraries,
    .applies = {nccl_found()},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_unloadable
