#include "engine/check.h"

namespace preflight::nvls_unsupported {

Outcome run(const Input& in) {
    const std::vector<JobGpu>& gpus = in.plan.gpus->used;
    if (gpus.size() < 2 || *gpus.front().compute_capability < Version{9} || !any(gpus, behind_nvswitch))
        return not_applicable("the job's GPUs have no NVLS");
    const std::string& off = in.plan.nvls->off_because;
    if (has_text(off, "multicast") || has_text(off, "built for"))
        return Finding{Severity::info,
                       has_text(off, "multicast") ? Owner::node : Owner::job,
                       sformat("NVLS will not be used, because {}. Large all-reduces will be slower.", off),
                       {},
                       "use a build for CUDA 12.1 or later, on a driver and Fabric Manager that offer multicast"};
    const Setting* forced = in.setting("NCCL_NVLS_ENABLE");
    if (!off.empty() || forced == nullptr || all(gpus, [](const JobGpu& gpu) { return *gpu.cuda().multicast; }))
        return passed();
    return Finding{
        Severity::fail,
        Owner::job,
        sformat("{} forces NVLS, and the driver offers no multicast. NCCL will fail to start.", forced->describe()),
        {},
        how_to_withdraw(*forced),
        withdrawal_of(*forced),
        forced->name};
}

const Registration registration({
    .id = "nvls.unsupported",
    .summary = "The hardware has NVLS, but the driver or this build of NCCL does not offer it",
    .explanation = "NCCL then does without, which slows large all-reduces. NCCL_NVLS_ENABLE=1 skips the question to "
                   "the driver, and makes the missing support fatal.",
    .superseded_by = {"topology.fabric-not-ready"},
    .run = run,
});

} // namespace preflight::nvls_unsupported
