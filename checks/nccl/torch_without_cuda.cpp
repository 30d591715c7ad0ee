#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_torch_without_cuda {

Outcome run(const Input& in) {
    const Program& program = in.facts.software->program;
    if (!program.torch) return not_applicable("the program has no torch");
    if (program.torch->cuda) return passed();
    const std::map<ProgramSource, Severity> severity = {{ProgramSource::named, Severity::fail},
                                                        {ProgramSource::assumed, Severity::warn},
                                                        {ProgramSource::behind_script, Severity::info}};
    return Finding{.severity = severity.at(program.source),
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::nccl)},
                   .message = sformat("torch {} was built without CUDA, so it has no NCCL.", program.torch->version),
                   .evidence = {"the Python is " + program.path},
                   .fix = "install a CUDA build of torch, or activate the environment that has one"};
}

const Registration registration({
    .id = "nccl.torch-without-cuda",
    .summary = "The job's PyTorch was built without CUDA",
    .explanation = "A CPU build has no NCCL back end.",
    .needs = need::libraries,
    .applies = {gpus_may_be_nvidias()},
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_torch_without_cuda
