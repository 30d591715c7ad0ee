// Which errors of NVML stop NCCL, and which it never meets.
#pragma once

#include "gpu/gpus.h"

namespace preflight {

inline constexpr int nvml_gpu_is_lost = 15;
inline constexpr int nvml_reset_required = 16;

/// The process may not open this GPU, which says nothing of its health.
inline bool is_denied(const VendorError& error) {
    constexpr int no_permission = 4;
    constexpr int blocked_by_cgroup = 17;
    return error.code == no_permission || error.code == blocked_by_cgroup;
}

/// NCCL makes these calls as it starts, also for GPUs that get no rank.
inline bool is_met_without_a_rank(const VendorError& error) {
    return error.code == nvml_gpu_is_lost ||
           starts_with_any(error.call, {"nvmlDeviceGetHandleByIndex", "nvmlDeviceGetCudaComputeCapability",
                                        "nvmlDeviceGetP2PStatus"});
}

/// True only if the job is known to get all of its GPUs, and its NCCL never to make the failing call on this one.
inline bool job_escapes(const Gpu& gpu, const VendorError& error, const Input& in) {
    if (in.facts.in_prolog || !in.plan.gpus.known()) return false;
    const GpuPlan& gpus = *in.plan.gpus;
    const bool job_chose_gpus = in.plan.shape.local_ranks || in.setting("CUDA_VISIBLE_DEVICES") != nullptr;
    if (!job_chose_gpus || gpus.rejected_entry || gpus.used.empty() || std::ssize(gpus.used) < in.plan.local_ranks())
        return false;
    if (is_met_without_a_rank(error) && in.plan.behaviour.opens_hidden_gpus) return false;
    // A GPU that CUDA lists and NVML could not describe may be this one.
    return all(is_met_without_a_rank(error) ? gpus.visible : gpus.used, [&](const JobGpu& own) {
        return own.cuda_facts != nullptr && own.nvml_facts != nullptr && own.nvml_facts != &gpu;
    });
}

} // namespace preflight
