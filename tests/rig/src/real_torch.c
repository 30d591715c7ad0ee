/* Preloaded by real-torch, with cudart_*.c: the rest of the CUDA runtime that PyTorch calls. */
#include <dlfcn.h>
#include <stdbool.h>

#include "cudart_standin.h"
#include "harness.h"

/* PyTorch registers its kernels as it loads: after the libnccl that it links, before any use. */
void** __cudaRegisterFatBinary(void* kernels) {
    static bool redirected;
    if (!redirected && dlopen("libnccl.so.2", RTLD_NOW | RTLD_NOLOAD)) redirected = load_redirected("libnccl.so.2");
    return kernels;
}

/* The compiler's own calls, which no public header declares. Their arguments are not needed. */
cudaError_t __cudaRegisterFatBinaryEnd(void) { return cudaSuccess; }
cudaError_t __cudaRegisterFunction(void) { return cudaSuccess; }
cudaError_t __cudaRegisterVar(void) { return cudaSuccess; }
cudaError_t __cudaUnregisterFatBinary(void) { return cudaSuccess; }
cudaError_t __cudaPushCallConfiguration(void) { return cudaSuccess; }
cudaError_t __cudaPopCallConfiguration(void) { return cudaSuccess; }
cudaError_t __cudaGetKernel(void) { return cudaSuccess; }
cudaError_t __cudaLaunchKernel(void) { return cudaSuccess; }

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* kernel, void** arguments) {
    return cudaSuccess;
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t on, unsigned flags) { return cudaSuccess; }

cudaError_t cudaPeekAtLastError(void) { return cudart_result((CUresult)cudaGetLastError()); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    *milliseconds = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    *least = 0;
    *greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* out, unsigned flags, int priority) {
    return cudaStreamCreateWithFlags(out, flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    *priority = 0;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
    DRIVER(cudart_start());
    return cudart_result(cuMemGetInfo(available, total));
}
