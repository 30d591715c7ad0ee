#pragma once

#include "probe/nvml_library.h"

namespace preflight {

/// Fills in what can be wrong with a GPU, or who is using it. Its links must have been read.
void read_gpu_health(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu);

} // namespace preflight
