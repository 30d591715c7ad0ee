// Which GPUs the job's ranks will get.
#pragma once

#include "job/shape.h"
#include "plan/settings.h"

namespace preflight {

/// One GPU as all three sources see it. It points into the facts.
struct JobGpu {
    int index = 0; ///< as nvidia-smi numbers it
    std::string name;
    std::string uuid;
    std::string address;
    Fact<Version> compute_capability;
    const CudaDevice* cuda_facts = nullptr;
    const Gpu* nvml_facts = nullptr;
    const PciDevice* pci = nullptr;

    /// These throw Unknown if that source does not have the GPU.
    const CudaDevice& cuda() const;
    const Gpu& nvml() const;
    std::string label() const { return sformat("GPU {}", index); }
};

struct GpuPlan {
    std::vector<JobGpu> granted;               ///< all that this process may open, in CUDA's order
    std::vector<JobGpu> visible;               ///< after CUDA_VISIBLE_DEVICES
    std::vector<JobGpu> used;                  ///< those that get a rank
    std::optional<std::string> rejected_entry; ///< CUDA stops reading the list here
    std::optional<std::string> repeated_entry; ///< CUDA rejects the whole list for this
    bool mig_instances = false;                ///< the list names them, and they stand in for their GPUs
    bool narrowed_by_mig = false;              ///< CUDA shows a MIG instance, and so hides the whole GPUs
};

/// Throws Unknown if neither NVML nor CUDA started.
GpuPlan plan_gpus(const Facts& facts, const Settings& settings, const Shape& shape);

bool behind_nvswitch(const JobGpu& gpu);
std::size_t nvlinks_up(const JobGpu& gpu);
/// Whether more of it is held than a display would.
bool is_occupied(const GpuMemory& memory);
/// Whether another process has a context on it, or occupies its memory.
bool is_busy(const JobGpu& gpu);

} // namespace preflight
