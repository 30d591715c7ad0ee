#include "engine/check.h"

namespace preflight::nvls_unsupported {

void offer_multicast(Facts& facts) {
    for (CudaDevice& device : facts.cuda->devices) device.multicast = true;
}

Outcome run(const Input& in) {
    const std::vector<JobGpu>& gpus = in.plan.gpus->used;
    if (gpus.size() < 2 || *gpus.front().compute_capability < Version{9} || !any(gpus, behind_nvswitch))
        return not_applicable("the job's GPUs have no NVLS");
    const std::optional<NvlsObstacle> obstacle = in.plan.nvls->obstacle;
    if (obstacle == NvlsObstacle::no_multicast || obstacle == NvlsObstacle::old_cuda_build)
        return Finding{.severity = Severity::info,
                       .owner = obstacle == NvlsObstacle::no_multicast ? Owner::node : Owner::job,
                       .subjects = {Subject::of(Aspect::multicast)},
                       .message = sformat("NVLS will not be used, because {}. Large all-reduces will be slower.",
                                          describe(*obstacle, in.plan)),
                       .fix = "use a build for CUDA 12.1 or later, on a driver and Fabric Manager that offer multicast",
                       .repair = obstacle == NvlsObstacle::no_multicast ? offer_multicast : nullptr};
    const Setting* forced = in.setting("NCCL_NVLS_ENABLE");
    if (obstacle || forced == nullptr || all(gpus, [](const JobGpu& gpu) { return *gpu.cuda().multicast; }))
        return passed();
    return Finding{.severity = Severity::fail,
                   .owner = Owner::job,
                   .subjects = {Subject::variable(forced->name), Subject::of(Aspect::multicast)},
                   .message = sformat("{} forces NVLS, and the driver offers no multicast. NCCL will fail to start.",
                                      forced->describe()),
                   .fix = how_to_withdraw(*forced),
                   .cures = withdrawal_of(*forced)};
}

const Registration registration({
    .id = "nvls.unsupported",
    .summary = "The hardware has NVLS, but the driver or this build of NCCL does not offer it",
    .explanation = "NCCL then does without, which slows large all-reduces. NCCL_NVLS_ENABLE=1 skips the question to "
                   "the driver, and makes the missing support fatal.",
    .needs = need::variables + need::gpus,
    .caused_by = {"topology.fabric-not-ready"},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::nvls_unsupported
