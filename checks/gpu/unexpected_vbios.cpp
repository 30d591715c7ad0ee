#include "baseline.h"
#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_unexpected_vbios {

Outcome run(const Input& in) {
    if (in.profile.vbios.empty()) return not_applicable("the profile pins no VBIOS");
    Strings found;
    const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) {
        const std::string& vbios = *gpu.nvml().vbios;
        if (is_pinned(vbios, in.profile.vbios)) return std::string();
        add_once(found, vbios);
        return vbios;
    });
    if (affected.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = affected.subjects,
                   .message = sformat("The VBIOS of {} is {}, and {}. Clocks and bugs may differ from the other GPUs'.",
                                      affected.list(), prose_list(found), pinned_text(in, in.profile.vbios)),
                   .evidence = found.size() > 1 ? affected.evidence : Strings(),
                   .fix = "flash the site's VBIOS, or add this one to the profile's gpu.vbios"};
}

const Registration registration({
    .id = "gpu.unexpected-vbios",
    .summary = "A GPU's VBIOS is not one that the profile pins",
    .explanation = "That is the mark of a replaced board or a missed update. No built-in profile pins a VBIOS; "
                   "`profile learn` does.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.wrong-model"},
    .traits = {Aspect::vbios},
    .run = run,
});

} // namespace preflight::gpu_unexpected_vbios
