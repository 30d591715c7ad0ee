#pragma once

#include <cuda.h>

#include "probe/vendor_library.h"

namespace preflight {

class CudaLibrary : public OpenLibrary {
public:
    CudaLibrary() : OpenLibrary({"libcuda.so.1"}) {}

    VendorError error(const char* call, CUresult result) const {
        const char* text = nullptr;
        attempt([&] { return VENDOR_FUNCTION(*this, cuGetErrorString)(result, &text); });
        return {call, result, text != nullptr ? text : "no description"};
    }

    /// Throws Unknown unless the call succeeded.
    void require(const char* call, CUresult result) const {
        if (result != CUDA_SUCCESS) throw Unknown{error(call, result).describe()};
    }
};

/// Calls a function that must succeed, on the CudaLibrary named `cuda`.
#define CUDA_REQUIRE(name, ...) cuda.require(#name, VENDOR_FUNCTION(cuda, name)(__VA_ARGS__))

} // namespace preflight
