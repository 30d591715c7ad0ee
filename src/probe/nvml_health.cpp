// NVML 13 deprecates calls that older drivers still need.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include "probe/nvml_health.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// For the many calls that answer through their last argument.
#define NVML_VALUE(Type, name, ...)                                                                                    \
    [&] {                                                                                                              \
        Type value{};                                                                                                  \
        NVML_REQUIRE(name, __VA_ARGS__, &value);                                                                       \
        return value;                                                                                                  \
    }()

RowRemap read_row_remap(const NvmlLibrary& nvml, nvmlDevice_t device) {
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    const nvmlReturn_t result =
        VENDOR_FUNCTION(nvml, nvmlDeviceGetRemappedRows)(device, &corrected, &uncorrected, &pending, &failed);
    nvml.require("nvmlDeviceGetRemappedRows", result);
    return {static_cast<int>(corrected + uncorrected), pending != 0, failed != 0};
}

int count_retired_pages(const NvmlLibrary& nvml, nvmlDevice_t device) {
    int total = 0;
    for (const auto cause :
         {NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS, NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR}) {
        unsigned count = 0; // with no room, the call only counts
        const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlDeviceGetRetiredPages)(device, cause, &count, nullptr);
        if (result != NVML_ERROR_INSUFFICIENT_SIZE) nvml.require("nvmlDeviceGetRetiredPages", result);
        total += static_cast<int>(count);
    }
    return total;
}

Fact<std::uint64_t> value_of(const NvmlLibrary& nvml, const nvmlFieldValue_t& field) {
    return attempt([&] {
        nvml.require("nvmlDeviceGetFieldValues", field.nvmlReturn);
        return std::uint64_t{field.valueType == NVML_VALUE_TYPE_UNSIGNED_INT ? field.value.uiVal : field.value.ullVal};
    });
}

std::string recovery_in_words(int code) {
    switch (static_cast<RecoveryAction>(code)) {
    case RecoveryAction::none: return "";
    case RecoveryAction::reset: return "a GPU reset";
    case RecoveryAction::reboot:
    case RecoveryAction::system_reboot: return "a reboot";
    case RecoveryAction::drain_p2p: return "an end to its peer-to-peer traffic";
    case RecoveryAction::drain_and_reset: return "a drain and reset";
    case RecoveryAction::recover_imex: return "a recovery of its IMEX domain";
    case RecoveryAction::bus_reset: return "a reset of its PCIe bus";
    }
    return sformat("recovery action {}", code);
}

/// The recovery action, the PCIe replays and each link's counter, in one call.
void read_fields(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    const bool blackwell = gpu.compute_capability.value_or({}) >= Version{10};
    const unsigned counter =
        blackwell ? NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS : NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY;
    std::vector<nvmlFieldValue_t> fields = {{.fieldId = NVML_FI_DEV_GET_GPU_RECOVERY_ACTION},
                                            {.fieldId = NVML_FI_DEV_PCIE_REPLAY_COUNTER}};
    const std::size_t first_link = fields.size();
    for (const NvLink& link : gpu.nvlinks.value_or({}))
        fields.push_back({.fieldId = counter, .scopeId = static_cast<unsigned>(link.number)});
    gpu.recovery_code = attempt([&] {
        NVML_REQUIRE(nvmlDeviceGetFieldValues, device, static_cast<int>(fields.size()), fields.data());
        gpu.pcie_replays = value_of(nvml, fields[1]);
        for (std::size_t i = first_link; i < fields.size(); ++i)
            (*gpu.nvlinks)[i - first_link].recoveries = value_of(nvml, fields[i]);
        const nvmlReturn_t offered = fields.front().nvmlReturn;
        if (offered == NVML_ERROR_NOT_SUPPORTED || offered == NVML_ERROR_INVALID_ARGUMENT)
            return 0; // an older driver asks for none
        return static_cast<int>(std::min<std::uint64_t>(*value_of(nvml, fields.front()), INT32_MAX));
    });
    gpu.recovery_action = attempt([&] { return recovery_in_words(*gpu.recovery_code); });
}

Strings read_slowdowns(const NvmlLibrary& nvml, nvmlDevice_t device) {
    const auto reasons = NVML_VALUE(unsigned long long, nvmlDeviceGetCurrentClocksThrottleReasons, device);
    Strings slowdowns;
    if ((reasons & (nvmlClocksThrottleReasonHwThermalSlowdown | nvmlClocksThrottleReasonSwThermalSlowdown)) != 0)
        slowdowns.emplace_back("thermal slowdown");
    if ((reasons & nvmlClocksThrottleReasonHwPowerBrakeSlowdown) != 0) slowdowns.emplace_back("power brake");
    if ((reasons & nvmlClocksThrottleReasonHwSlowdown) != 0 && slowdowns.empty())
        slowdowns.emplace_back("hardware slowdown");
    return slowdowns;
}

GpuMemory read_memory(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    nvmlMemory_v2_t memory{.version = nvmlMemory_v2};
    const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlDeviceGetMemoryInfo_v2)(device, &memory);
    gpu.reports_memory = result != NVML_ERROR_NOT_SUPPORTED;
    nvml.require("nvmlDeviceGetMemoryInfo_v2", result);
    return {memory.total, memory.used};
}

std::vector<GpuProcess> read_processes(const NvmlLibrary& nvml, nvmlDevice_t device) {
    std::vector<nvmlProcessInfo_t> listed(256);
    auto count = static_cast<unsigned>(listed.size());
    NVML_REQUIRE(nvmlDeviceGetComputeRunningProcesses, device, &count, listed.data());
    listed.resize(std::min<std::size_t>(count, listed.size()));
    return mapped(listed, [](const nvmlProcessInfo_t& process) {
        const bool known = process.usedGpuMemory != static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE);
        return GpuProcess{static_cast<int>(process.pid), known ? process.usedGpuMemory : 0};
    });
}

ComputeMode read_compute_mode(const NvmlLibrary& nvml, nvmlDevice_t device) {
    const auto mode = NVML_VALUE(nvmlComputeMode_t, nvmlDeviceGetComputeMode, device);
    if (mode == NVML_COMPUTEMODE_PROHIBITED) return ComputeMode::prohibited;
    return mode == NVML_COMPUTEMODE_DEFAULT ? ComputeMode::shared : ComputeMode::exclusive;
}

bool read_mig(const NvmlLibrary& nvml, nvmlDevice_t device) {
    unsigned current = 0;
    unsigned pending = 0;
    const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlDeviceGetMigMode)(device, &current, &pending);
    if (result != NVML_ERROR_NOT_SUPPORTED) nvml.require("nvmlDeviceGetMigMode", result);
    return current == NVML_DEVICE_MIG_ENABLE;
}

template <class Info>
Fabric fabric_from(const NvmlLibrary& nvml, const Info& info) {
    Fabric fabric{.state = static_cast<FabricState>(std::min<int>(info.state, NVML_GPU_FABRIC_STATE_COMPLETED)),
                  .clique = info.cliqueId};
    if (fabric.state == FabricState::completed && info.status != NVML_SUCCESS)
        fabric.error = nvml.error("the fabric's registration", info.status);
    for (const unsigned char byte : info.clusterUuid) fabric.cluster += sformat("{:02x}", byte);
    if (fabric.cluster.find_first_not_of('0') == std::string::npos) fabric.cluster.clear();
    return fabric;
}

/// For drivers before 580. Later ones give a summary of the mask, which they work out by this same rule.
FabricHealth health_in_mask(unsigned mask) {
    if (mask == 0) return FabricHealth::not_supported;
    if (NVML_GPU_FABRIC_HEALTH_TEST(mask, _ROUTE_UNHEALTHY, _TRUE) ||
        NVML_GPU_FABRIC_HEALTH_TEST(mask, _ACCESS_TIMEOUT_RECOVERY, _TRUE) ||
        NVML_GPU_FABRIC_HEALTH_GET(mask, _INCORRECT_CONFIGURATION) >
            NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE)
        return FabricHealth::unhealthy;
    const bool limited = NVML_GPU_FABRIC_HEALTH_TEST(mask, _DEGRADED_BW, _TRUE) ||
                         NVML_GPU_FABRIC_HEALTH_TEST(mask, _ROUTE_RECOVERY, _TRUE);
    return limited ? FabricHealth::limited : FabricHealth::healthy;
}

/// Version 2 of the structure is version 3 without the summary at its end.
Fabric read_fabric_with_health(const NvmlLibrary& nvml, nvmlDevice_t device, unsigned version) {
    nvmlGpuFabricInfoV_t info{.version = version};
    NVML_REQUIRE(nvmlDeviceGetGpuFabricInfoV, device, &info);
    Fabric fabric = fabric_from(nvml, info);
    const bool summed_up = info.healthSummary != NVML_GPU_FABRIC_HEALTH_SUMMARY_NOT_SUPPORTED &&
                           info.healthSummary <= NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY;
    fabric.health = summed_up ? static_cast<FabricHealth>(info.healthSummary) : health_in_mask(info.healthMask);
    return fabric;
}

Fabric read_fabric(const NvmlLibrary& nvml, nvmlDevice_t device) {
    for (const unsigned version : {nvmlGpuFabricInfo_v3, nvmlGpuFabricInfo_v2})
        if (const auto fabric = attempt([&] { return read_fabric_with_health(nvml, device, version); }); fabric.known())
            return *fabric;
    nvmlGpuFabricInfo_t info{};
    const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlDeviceGetGpuFabricInfo)(device, &info);
    if (result == NVML_ERROR_NOT_SUPPORTED) return {};
    nvml.require("nvmlDeviceGetGpuFabricInfo", result);
    return fabric_from(nvml, info);
}

void read_memory_health(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    if (gpu.compute_capability.value_or({}) >= Version{8}) {
        gpu.row_remap = attempt([&] { return read_row_remap(nvml, device); });
    } else {
        gpu.retired_pages = attempt([&] { return count_retired_pages(nvml, device); });
        gpu.retirement_pending = attempt([&] {
            return NVML_VALUE(nvmlEnableState_t, nvmlDeviceGetRetiredPagesPendingStatus, device) ==
                   NVML_FEATURE_ENABLED;
        });
    }
    gpu.uncorrected_errors = attempt([&]() -> std::uint64_t {
        return NVML_VALUE(unsigned long long, nvmlDeviceGetTotalEccErrors, device, NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
                          NVML_VOLATILE_ECC);
    });
}

} // namespace

void read_gpu_health(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    read_memory_health(nvml, device, gpu);
    read_fields(nvml, device, gpu);
    gpu.slowdowns = attempt([&] { return read_slowdowns(nvml, device); });
    if (!gpu.slowdowns.value_or({}).empty())
        gpu.temperature = attempt([&] {
            return static_cast<int>(NVML_VALUE(unsigned, nvmlDeviceGetTemperature, device, NVML_TEMPERATURE_GPU));
        });
    gpu.performance_state =
        attempt([&] { return static_cast<int>(NVML_VALUE(nvmlPstates_t, nvmlDeviceGetPerformanceState, device)); });
    gpu.memory = attempt([&] { return read_memory(nvml, device, gpu); });
    gpu.bar1 = attempt(
        [&]() -> std::uint64_t { return NVML_VALUE(nvmlBAR1Memory_t, nvmlDeviceGetBAR1MemoryInfo, device).bar1Total; });
    gpu.processes = attempt([&] { return read_processes(nvml, device); });
    gpu.compute_mode = attempt([&] { return read_compute_mode(nvml, device); });
    gpu.mig = attempt([&] { return read_mig(nvml, device); });
    gpu.vgpu = attempt([&] {
        return NVML_VALUE(nvmlGpuVirtualizationMode_t, nvmlDeviceGetVirtualizationMode, device) ==
               NVML_GPU_VIRTUALIZATION_MODE_VGPU;
    });
    gpu.persistence = attempt(
        [&] { return NVML_VALUE(nvmlEnableState_t, nvmlDeviceGetPersistenceMode, device) == NVML_FEATURE_ENABLED; });
    gpu.fabric = attempt([&] { return read_fabric(nvml, device); });
}

#undef NVML_VALUE

} // namespace preflight
