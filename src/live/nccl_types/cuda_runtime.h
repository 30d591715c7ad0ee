// nccl.h includes the CUDA runtime's headers for one type, so these stand in and the build needs no runtime.
#pragma once

#include <cstddef>

#include <cuda.h>

using cudaStream_t = CUstream;
