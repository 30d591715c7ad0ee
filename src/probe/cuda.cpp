#include <array>
#include <cstdlib>

#include "os/files.h"
#include "probe/cuda_library.h"
#include "probe/probes.h"

namespace preflight {
namespace {

std::string read_uuid(const CudaLibrary& cuda, CUdevice device) {
    CUuuid uuid{};
    CUDA_REQUIRE(cuDeviceGetUuid, &uuid, device);
    std::string text = "GPU";
    for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sformat("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
    }
    return text;
}

CudaDevice read_cuda_device(const CudaLibrary& cuda, int ordinal) {
    CUdevice device{};
    CUDA_REQUIRE(cuDeviceGet, &device, ordinal);
    const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        CUDA_REQUIRE(cuDeviceGetAttribute, &value, which, device);
        return value;
    };
    const auto supports = [&](CUdevice_attribute which) { return attempt([&] { return attribute(which) != 0; }); };
    std::array<char, 256> name{};
    std::array<char, 32> pci{};
    CUDA_REQUIRE(cuDeviceGetName, name.data(), name.size(), device);
    CUDA_REQUIRE(cuDeviceGetPCIBusId, pci.data(), pci.size(), device);
    return {.uuid = attempt([&] { return read_uuid(cuda, device); }).value_or(""),
            .name = name.data(),
            .pci = normal_pci_address(pci.data()),
            .compute_capability = attempt([&] {
                return Version{attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
            }),
            .multicast = supports(CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED),
            .gpudirect = supports(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED),
            .dma_buf = supports(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED),
            .virtual_memory = supports(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
            .memory_pools = supports(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)};
}

bool finds_mps_pipe() {
    const char* folder = std::getenv("CUDA_MPS_PIPE_DIRECTORY");
    note_step("the folder of MPS's pipes");
    return path_exists(sformat("{}/control", folder != nullptr ? folder : "/tmp/nvidia-mps"));
}

} // namespace

Cuda probe_cuda(bool bypasses_mps) {
    // CUDA goes straight to the GPUs if this folder holds no pipe.
    if (bypasses_mps) setenv("CUDA_MPS_PIPE_DIRECTORY", "/dev/null", 1);
    // The plan applies this variable itself, so that a bad value is named and is not mistaken for a broken driver.
    unsetenv("CUDA_VISIBLE_DEVICES");
    const CudaLibrary cuda;
    Cuda facts{.library = description_of(cuda)};
    if (!facts.library.loaded()) return facts;
    facts.has_mps_pipe = finds_mps_pipe();
    facts.api_version = attempt([&] {
        int code = 0;
        CUDA_REQUIRE(cuDriverGetVersion, &code);
        return Version::from_cuda_code(code);
    });
    if (const CUresult result = VENDOR_FUNCTION(cuda, cuInit)(0); result != CUDA_SUCCESS) {
        facts.library.start_error = cuda.error("cuInit", result);
        return facts;
    }
    int count = 0;
    CUDA_REQUIRE(cuDeviceGetCount, &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) facts.devices.push_back(read_cuda_device(cuda, ordinal));
    return facts;
}

} // namespace preflight
