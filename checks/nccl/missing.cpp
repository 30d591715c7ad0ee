#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_missing {

Outcome run(const Input& in) {
    if (in.plan.nccl() != nullptr) return passed();
    const Program& program = in.facts.software->program;
    if (program.needs_nccl)
        return Finding{.severity = if_program_is_sure(in, Severity::fail),
                       .owner = Owner::job,
                       .subjects = {Subject::of(Aspect::nccl)},
                       .message = sformat("{} needs libnccl.so.2 and the loader will find none, so it cannot start.",
                                          program.torch ? "torch" : program.path),
                       .evidence = library_evidence(in),
                       .fix = how_to_install_nccl(program),
                       .cures = other_library_paths(in)};
    // Earlier releases had NCCL linked in.
    if (!program.torch && Version::parse_prefix(program.jaxlib.value_or("")) >= Version{0, 4, 20})
        return Finding{.severity = Severity::warn,
                       .subjects = {Subject::of(Aspect::nccl)},
                       .message =
                           sformat("jaxlib {} opens libnccl.so.2 when it needs it, and none is within reach. If "
                                   "the job runs a collective on GPUs, it will stop with \"Unable to load NCCL\".",
                                   *program.jaxlib),
                       .evidence = library_evidence(in),
                       .fix = "pip install the nvidia-nccl wheel for the CUDA major that jaxlib was built for",
                       .cures = other_library_paths(in)};
    const bool is_wanted = program.source == ProgramSource::assumed || !reading_of(in.facts.job).framework.empty();
    return Finding{.severity = is_wanted ? Severity::warn : Severity::info,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::nccl)},
                   .message = sformat("No libnccl.so.2 is within reach of {}, so the rules of NCCL {} are assumed.",
                                      program.path.empty() ? "the loader" : program.path, newest_source.text()),
                   .fix = "activate the job's environment first, or name its Python or executable with --program"};
}

const Registration registration({
    .id = "nccl.missing",
    .summary = "The job's program finds no libnccl",
    .explanation = "The search follows the dynamic loader: LD_PRELOAD, RPATH, LD_LIBRARY_PATH, RUNPATH, the cache "
                   "and the system folders. It is a failure only if the program links to the library. Name the "
                   "program with --program or after --.",
    .needs = need::libraries,
    .applies = {gpus_may_be_nvidias()},
    .caused_by = {"nccl.torch-without-cuda"},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_missing
