#include "engine/check.h"
#include "nccl/libraries.h"

namespace preflight::nccl_wheels_collide {

Outcome run(const Input& in) {
    const Program& program = in.facts.software->program;
    const NcclLibrary* nccl = in.plan.nccl();
    if (program.nccl_wheels.size() < 2 || nccl == nullptr || !has_text(nccl->path, "/nvidia/nccl/lib/"))
        return passed();
    const Strings wheels =
        mapped(program.nccl_wheels, [](const auto& wheel) { return wheel.first + " " + wheel.second; });
    const Torch torch = program.torch.value_or(Torch{});
    const bool wrong = (torch.built_for_nccl && *in.plan.release < *torch.built_for_nccl) ||
                       (torch.cuda && nccl->cuda && torch.cuda->major != nccl->cuda->major);
    return Finding{.severity = wrong ? Severity::warn : Severity::info,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::nccl)},
                   .message =
                       sformat("{} install the same file, which now holds NCCL {}.{}", prose_list(wheels),
                               in.plan.release->text(), wrong ? " That is not the build that torch asks for." : ""),
                   .evidence = library_evidence(in),
                   .fix = sformat("pip uninstall {}, then {}",
                                  join(mapped(program.nccl_wheels, [](const auto& wheel) { return wheel.first; }), " "),
                                  how_to_install_nccl(program)),
                   .background = true};
}

const Registration registration({
    .id = "nccl.wheels-collide",
    .summary = "Two NCCL wheels own the same file",
    .explanation = "nvidia-nccl-cu12 and nvidia-nccl-cu13 both install nvidia/nccl/lib/libnccl.so.2. The later one "
                   "wins, while pip goes on listing both.",
    .needs = need::libraries,
    .rests_on = RestsOn::libnccl,
    .run = run,
});

} // namespace preflight::nccl_wheels_collide
