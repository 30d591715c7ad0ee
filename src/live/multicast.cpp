#include "live/gpu_session.h"
#include "live/trials.h"

namespace preflight {
namespace {

/// NCCL's own order: every device joins before any binds, because a bind waits for the whole team.
void bind_group(const GpuSession& gpus, const CUmulticastObjectProp& properties, Cleanup& cleanup) {
    const CudaLibrary& cuda = gpus.cuda;
    CUmemGenericAllocationHandle group{};
    CUDA_TRY(cuMulticastCreate, &group, &properties);
    cleanup.add([&cuda, group] { CUDA_REQUIRE(cuMemRelease, group); });
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) CUDA_TRY(cuMulticastAddDevice, group, gpus.device(gpu));
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
        gpus.select(gpu);
        const CUdevice device = gpus.device(gpu);
        const CUmemAllocationProp on_device{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
        CUmemGenericAllocationHandle memory{};
        CUDA_REQUIRE(cuMemCreate, &memory, properties.size, &on_device, 0);
        cleanup.add([&cuda, memory] { CUDA_REQUIRE(cuMemRelease, memory); });
        CUDA_TRY(cuMulticastBindMem, group, 0, memory, 0, properties.size, 0);
        cleanup.add([&cuda, group, device, size = properties.size] {
            CUDA_REQUIRE(cuMulticastUnbind, group, device, 0, size);
        });
    }
}

} // namespace

MulticastTrial try_multicast(const MulticastRequest& request) {
    const GpuSession gpus(request.gpus);
    const CudaLibrary& cuda = gpus.cuda;
    gpus.select(0);
    CUmulticastObjectProp properties{.numDevices = static_cast<unsigned>(gpus.size()),
                                     .size = 2 << 20,
                                     .handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR};
    std::size_t granule = 0;
    CUDA_REQUIRE(cuMulticastGetGranularity, &granule, &properties, CU_MULTICAST_GRANULARITY_MINIMUM);
    properties.size = std::max(properties.size, granule);

    MulticastTrial trial{static_cast<int>(gpus.size()), request.groups};
    Cleanup groups;
    try {
        for (; trial.bound < trial.wanted; ++trial.bound) bind_group(gpus, properties, groups);
    } catch (const VendorError& error) {
        trial.error = error;
    }
    return trial;
}

} // namespace preflight
