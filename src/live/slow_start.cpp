#include "live/slow_start.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// The first CUDA release whose compiler makes kernels that run on this GPU as they are.
Version first_cuda_for(Version compute_capability) {
    switch (compute_capability.major) {
    case 9: return {11, 8};
    case 10:
    case 12: return {12, 8};
    default: return compute_capability.major < 9 ? Version{} : Version{13};
    }
}

} // namespace

int SlowStart::seconds() const {
    constexpr int for_each_gpu = 5;
    constexpr int to_compile = 60;
    return cold_gpus * for_each_gpu + (lacks_kernels ? to_compile : 0);
}

double SlowStart::patience() const { return 1 + (cold_gpus > 0 ? 1.5 : 0) + (lacks_kernels ? 3 : 0); }

SlowStart slow_start_of(const Facts& facts, const Plan& plan) {
    const auto is_cold = [](const Gpu& gpu) { return !gpu.persistence.value_or(true); };
    const auto is_newer_than_nccl = [&](const JobGpu& gpu) {
        return plan.cuda_build() < first_cuda_for(*gpu.compute_capability);
    };
    return {.cold_gpus = facts.nvml.known() ? static_cast<int>(count_of(facts.nvml->gpus, is_cold)) : 0,
            .lacks_kernels = attempt([&] { return any(plan.gpus->used, is_newer_than_nccl); }).value_or(false)};
}

} // namespace preflight
