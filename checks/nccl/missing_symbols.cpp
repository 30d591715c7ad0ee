#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_missing_symbols {

Outcome run(const Input& in) {
    const NcclLibrary* nccl = in.plan.nccl();
    if (nccl == nullptr || !in.facts.software->program.needs_nccl) return not_applicable("nothing links to a libnccl");
    if (nccl->missing_symbols.empty() && !nccl->version.known() && !nccl->load_error.empty())
        throw Unknown{sformat("{}: {}", nccl->path, nccl->load_error)};
    if (nccl->missing_symbols.empty()) return passed();
    const std::optional<Torch>& torch = in.facts.software->program.torch;
    return Finding{
        .severity = if_program_is_sure(in, Severity::fail),
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::nccl)},
        .message = sformat(
            "{} lacks {}, so the program will stop with \"undefined symbol\".{}",
            nccl->version.known() ? "NCCL " + nccl->version->text() : nccl->path, prose_list(nccl->missing_symbols),
            torch && torch->built_for_nccl ? sformat(" torch was built for {}.", torch->built_for_nccl->text()) : ""),
        .evidence = library_evidence(in),
        .fix = how_to_load_right_nccl(in),
        .cures = other_library_paths(in)};
}

const Registration registration({
    .id = "nccl.missing-symbols",
    .summary = "The program imports functions that the loaded libnccl lacks",
    .explanation = "The program then stops with \"undefined symbol\", for PyTorch at `import torch`. The usual cause "
                   "is an older NCCL that came first.",
    .needs = need::libraries,
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_missing_symbols
