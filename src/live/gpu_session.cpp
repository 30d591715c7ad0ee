#include "live/gpu_session.h"

#include <cstdlib>

namespace preflight {

void try_cuda_call(const CudaLibrary& cuda, const char* call, CUresult result) {
    if (result != CUDA_SUCCESS) throw cuda.error(call, result);
}

GpuSession::GpuSession(const Strings& uuids) {
    setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
    CUDA_REQUIRE(cuInit, 0);
    for (int ordinal = 0; ordinal < std::ssize(uuids); ++ordinal) {
        CUdevice device{};
        CUcontext context{};
        CUDA_REQUIRE(cuDeviceGet, &device, ordinal);
        CUDA_REQUIRE(cuDevicePrimaryCtxRetain, &context, device);
        cleanup_.add([this, device] { CUDA_REQUIRE(cuDevicePrimaryCtxRelease, device); });
        devices_.push_back(device);
        contexts_.push_back(context);
    }
}

void GpuSession::select(std::size_t gpu) const { CUDA_REQUIRE(cuCtxSetCurrent, contexts_.at(gpu)); }

CUdeviceptr GpuSession::allocate(std::size_t gpu, std::size_t bytes) {
    select(gpu);
    CUdeviceptr memory = 0;
    CUDA_REQUIRE(cuMemAlloc, &memory, bytes);
    cleanup_.add([this, gpu, memory] {
        select(gpu);
        CUDA_REQUIRE(cuMemFree, memory);
    });
    return memory;
}

} // namespace preflight
