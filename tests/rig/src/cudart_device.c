/* CUDA runtime: errors, the current device, and device queries. */
#include "cudart_standin.h"

static __thread cudaError_t last_error;

cudaError_t cudart_result(CUresult result) {
    if (result != CUDA_SUCCESS) last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char* cudaGetErrorString(cudaError_t error) {
    const char* text;
    return cuGetErrorString((CUresult)error, &text) ? "unrecognized error code" : text;
}

cudaError_t cudaSetDevice(int device) {
    CUcontext context;
    DRIVER(cuInit(0));
    DRIVER(cuDevicePrimaryCtxRetain(&context, device));
    return cudart_result(cuCtxSetCurrent(context));
}

CUresult cudart_start(void) {
    CUdevice device;
    return cuCtxGetDevice(&device) == CUDA_SUCCESS ? CUDA_SUCCESS : (CUresult)cudaSetDevice(0);
}

cudaError_t cudaGetDevice(int* device) {
    DRIVER(cuInit(0));
    if (cuCtxGetDevice(device) != CUDA_SUCCESS) *device = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    DRIVER(cuInit(0));
    return cudart_result(cuDeviceGetCount(count));
}

cudaError_t cudaDriverGetVersion(int* version) { return cudart_result(cuDriverGetVersion(version)); }

cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device) {
    return cudart_result(cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device));
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int device) {
    return cudart_result(cuDeviceGetPCIBusId(address, length, device));
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* address) {
    return cudart_result(cuDeviceGetByPCIBusId(device, address));
}

/* Fills only fields that CUDA 12 and 13 keep at the same place. */
cudaError_t cudaGetDeviceProperties_v2(struct cudaDeviceProp* out, int device) {
    DRIVER(cuDeviceGetName(out->name, sizeof out->name, device));
    DRIVER(cuDeviceGetUuid(&out->uuid, device));
    DRIVER(cuDeviceTotalMem(&out->totalGlobalMem, device));
    cudaDeviceGetAttribute(&out->major, cudaDevAttrComputeCapabilityMajor, device);
    return cudaDeviceGetAttribute(&out->minor, cudaDevAttrComputeCapabilityMinor, device);
}

/* CUDA 13's name. PyTorch divides by these to size a kernel's grid; they are an H100's. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* out, int device) {
    out->warpSize = 32;
    out->multiProcessorCount = 132;
    out->maxThreadsPerBlock = 1024;
    out->maxThreadsPerMultiProcessor = 2048;
    out->maxGridSize[0] = out->maxGridSize[1] = out->maxGridSize[2] = 65535;
    return cudaGetDeviceProperties_v2(out, device);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return cudart_result(cuDeviceCanAccessPeer(can, device, peer));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    CUcontext context;
    DRIVER(cudart_start());
    DRIVER(cuDevicePrimaryCtxRetain(&context, peer));
    return cudart_result(cuCtxEnablePeerAccess(context, flags));
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) { return cudaSuccess; }
