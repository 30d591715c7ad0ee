#pragma once

#include <nvml.h>

#include "probe/vendor_library.h"

namespace preflight {

class NvmlLibrary : public OpenLibrary {
public:
    NvmlLibrary() : OpenLibrary({"libnvidia-ml.so.1"}) {}

    VendorError error(const char* call, nvmlReturn_t result) const {
        const auto text = attempt([&] { return std::string(VENDOR_FUNCTION(*this, nvmlErrorString)(result)); });
        return {call, result, text.value_or("no description")};
    }

    /// Throws Unknown unless the call succeeded.
    void require(const char* call, nvmlReturn_t result) const {
        if (result != NVML_SUCCESS) throw Unknown{error(call, result).describe()};
    }
};

/// Calls a function that must succeed, on the NvmlLibrary named `nvml`.
#define NVML_REQUIRE(name, ...) nvml.require(#name, VENDOR_FUNCTION(nvml, name)(__VA_ARGS__))

} // namespace preflight
