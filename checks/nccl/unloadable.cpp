#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_unloadable {

Outcome run(const Input& in) {
    const NcclLibrary* nccl = in.plan.nccl();
    if (nccl == nullptr) return not_applicable("no libnccl was found");
    if (nccl->load_error.empty()) return passed();
    return Finding{in.facts.software->program.needs_nccl ? if_program_is_sure(in, Severity::fail) : Severity::warn,
                   Owner::job,
                   sformat("{} will not load: {}.", nccl->path, nccl->load_error),
                   library_evidence(in),
                   how_to_load_right_nccl(in),
                   other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.unloadable",
    .summary = "The libnccl that the loader finds cannot be loaded",
    .explanation = "The file is cut short or is no library, or it needs another library that is missing. The loader "
                   "stops at it and does not look further.",
    .run = run,
});

} // namespace preflight::nccl_unloadable
