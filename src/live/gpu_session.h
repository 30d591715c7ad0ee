#pragma once

#include "live/cleanup.h"
#include "probe/cuda_library.h"

namespace preflight {

/// Calls a function on the CudaLibrary named `cuda`, and throws its VendorError: in a trial that is a result.
#define CUDA_TRY(name, ...) try_cuda_call(cuda, #name, VENDOR_FUNCTION(cuda, name)(__VA_ARGS__))
void try_cuda_call(const CudaLibrary& cuda, const char* call, CUresult result);

/// A context on each of these GPUs and no other. Throws Unknown if it cannot have them.
class GpuSession {
public:
    /// `visible` is all that the process should see, if that is more than these.
    explicit GpuSession(const Strings& uuids, const Strings& visible = {});

    std::size_t size() const { return devices_.size(); }
    CUdevice device(std::size_t gpu) const { return devices_.at(gpu); }
    CUcontext context(std::size_t gpu) const { return contexts_.at(gpu); }
    void select(std::size_t gpu) const;
    /// It lasts as long as the session.
    CUdeviceptr allocate(std::size_t gpu, std::size_t bytes);

    CudaLibrary cuda;

private:
    std::vector<CUdevice> devices_;
    std::vector<CUcontext> contexts_;
    Cleanup cleanup_;
};

} // namespace preflight
