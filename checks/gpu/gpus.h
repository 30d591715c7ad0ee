#pragma once

#include "engine/check.h"

namespace preflight {

/// A sandbox or WSL may show no PCI bus although the driver works.
inline std::size_t gpus_present(const Facts& facts) {
    return std::max({facts.devices->gpus.size(), facts.nvml.known() ? facts.nvml->gpus.size() : 0,
                     facts.cuda.known() ? facts.cuda->devices.size() : 0});
}

inline int start_error_of(const VendorLibrary& library) { return library.start_error ? library.start_error->code : 0; }

inline bool is_cuda_mismatch(int code) {
    constexpr int driver_mismatch = 803;
    constexpr int compatibility_unsupported = 804;
    return code == driver_mismatch || code == compatibility_unsupported;
}

inline bool sees_mps_daemon(const Facts& facts) { return contains(facts.daemons.value_or({}), "nvidia-cuda-mps"); }

inline constexpr const char* how_to_mend_mps =
    "have its owner restart or stop it (echo quit | nvidia-cuda-mps-control), or bypass it by setting "
    "CUDA_MPS_PIPE_DIRECTORY to an empty folder";

/// Among a job's own ranks, another may already have started on its GPU. `gpu` is an element of `plan.gpus->used`.
inline bool is_another_ranks(const JobGpu& gpu, const Plan& plan) {
    const std::vector<JobGpu>& used = plan.gpus->used;
    return plan.shape.local_rank && used.size() > 1 && &gpu - used.data() != plan.shape.local_rank->value;
}

/// The job's GPUs that have a given fault.
struct Affected {
    Subjects subjects;
    Strings names;
    Strings evidence;

    bool empty() const { return names.empty(); }
    std::string list() const { return (names.size() > 1 ? "GPUs " : "GPU ") + prose_list(names); }
    std::string pronoun() const { return names.size() > 1 ? "them" : "it"; }
};

inline Subjects nvlinks_of(const Affected& affected) {
    return mapped(affected.subjects, [](const Subject& gpu) { return Subject{Subject::Kind::nvlinks, gpu.name}; });
}

inline Subjects subjects_of(const std::vector<JobGpu>& gpus) {
    return mapped(gpus, [](const JobGpu& gpu) { return Subject::gpu(gpu.index); });
}

/// Asks `trouble` about each GPU. One that cannot be asked is skipped; the check can then still fail, but cannot pass.
inline Affected affected_gpus(const Input& in, const std::function<std::string(const JobGpu&)>& trouble) {
    Affected affected;
    for (const JobGpu& gpu : in.plan.gpus->used) {
        const std::string text = in.assume(attempt([&] { return trouble(gpu); }), "");
        if (text.empty()) continue;
        affected.subjects.push_back(Subject::gpu(gpu.index));
        affected.names.push_back(std::to_string(gpu.index));
        affected.evidence.push_back(sformat("{} ({}): {}", gpu.label(), gpu.address, text));
    }
    if (in.plan.gpus->used.empty()) throw Unknown{"the job has no GPU to look at"};
    return affected;
}

} // namespace preflight
