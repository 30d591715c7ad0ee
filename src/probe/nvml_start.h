// The calls that NCCL makes as it starts, and stops on if one fails. An error counts only if it repeats.
#pragma once

#include "probe/nvml_library.h"

namespace preflight {

/// Sets `device`, unless the error is in that very call.
std::optional<VendorError> open_gpu(const NvmlLibrary& nvml, unsigned index, nvmlDevice_t& device);
/// Records what fails in `gpu.error` or `gpu.refused_calls`, which must be known.
void try_start_calls(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu);
/// Asks about each pair of GPUs that have no error yet, and gives the error to the fewest that explain the failures.
void blame_failing_pairs(const NvmlLibrary& nvml, const std::vector<nvmlDevice_t>& devices, std::vector<Gpu>& gpus);

} // namespace preflight
