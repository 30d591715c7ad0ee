#include "engine/check.h"

namespace preflight::env_slow_switch {

Outcome run(const Input& in) {
    const Plan& plan = in.plan;
    std::vector<Finding> findings;
    const auto report = [&](const char* name, Severity severity, const char* harm) {
        const Setting& setting = *in.setting(name);
        findings.push_back({.severity = severity,
                            .owner = Owner::job,
                            .subjects = {Subject::variable(name)},
                            .affects = {Subject::of(Aspect::bandwidth)},
                            .message = sformat("{} {}.", setting.describe(), harm),
                            .fix = how_to_withdraw(setting),
                            .cures = withdrawal_of(setting)});
    };
    const auto is_on = [&](const char* name) { return plan.settings.number(name, 0) == 1; };
    const auto is_local = [&](const char* name) {
        return level_in(plan.settings, name, plan.behaviour) == PathType::loc;
    };
    if ((is_on("NCCL_P2P_DISABLE") || is_local("NCCL_P2P_LEVEL")) && plan.local_ranks() > 1) {
        const bool nvlink =
            any(plan.gpus->used, [](const JobGpu& gpu) { return any(*gpu.nvml().nvlinks, &NvLink::up); });
        report(is_on("NCCL_P2P_DISABLE") ? "NCCL_P2P_DISABLE" : "NCCL_P2P_LEVEL",
               nvlink ? Severity::warn : Severity::info,
               nvlink ? "keeps the GPUs off NVLink, so they will talk through host memory, many times slower"
                      : "makes the GPUs talk through host memory");
    }
    if (is_on("NCCL_SHM_DISABLE") && !in.assume(plan.local.p2p, true) && plan.local_ranks() > 1)
        report("NCCL_SHM_DISABLE", Severity::warn, "sends the traffic between this node's GPUs over the network");
    if (is_local("NCCL_NET_GDR_LEVEL") && !in.plan.stays_on_node() && plan.network->uses_rdma() &&
        *plan.gpudirect != GpuDirect::none)
        report("NCCL_NET_GDR_LEVEL", in.if_networked(Severity::warn),
               "turns GPUDirect RDMA off, so network traffic is copied through host memory");
    if (is_on("CUDA_LAUNCH_BLOCKING"))
        report("CUDA_LAUNCH_BLOCKING", Severity::info,
               "makes every kernel launch wait, which is slow and can deadlock NCCL");
    return findings;
}

const Registration registration({
    .id = "env.slow-switch",
    .summary = "A debugging switch is on, and costs speed in this job",
    .explanation = "Such switches get copied from forum posts into job templates. Each is reported only where it "
                   "takes away something that the job would have used. On PCIe, turning P2P off is often deliberate, "
                   "and is only a note.",
    .needs = need::variables,
    .may_read = need::rails,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::env_slow_switch
