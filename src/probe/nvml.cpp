#include <array>

#include "base/lists.h"
#include "probe/nvml_health.h"
#include "probe/nvml_links.h"
#include "probe/nvml_start.h"
#include "probe/probes.h"

namespace preflight {
namespace {

using NvmlText = std::array<char, 256>;

/// Blackwell has 18 too. NVML's newest header allows 36, for later GPUs.
constexpr unsigned links_of_hopper = 18;

bool ends_at_switch(const NvmlLibrary& nvml, nvmlDevice_t device, unsigned link) {
    const Fact<bool> answer = attempt([&] {
        nvmlIntNvLinkDeviceType_t type{};
        NVML_REQUIRE(nvmlDeviceGetNvLinkRemoteDeviceType, device, link, &type);
        return type == NVML_NVLINK_DEVICE_TYPE_SWITCH;
    });
    return answer.value_or(false);
}

/// Asks about all links in one call, as NCCL does from Hopper on. Only if one is down is each asked about by itself.
bool has_every_link_up(const NvmlLibrary& nvml, nvmlDevice_t device) {
    std::array<nvmlFieldValue_t, links_of_hopper> fields{};
    for (unsigned link = 0; link < fields.size(); ++link)
        fields.at(link) = {.fieldId = NVML_FI_DEV_NVLINK_GET_STATE, .scopeId = link};
    NVML_REQUIRE(nvmlDeviceGetFieldValues, device, fields.size(), fields.data());
    return all(fields, [](const nvmlFieldValue_t& field) {
        return field.nvmlReturn == NVML_SUCCESS && field.value.uiVal == NVML_FEATURE_ENABLED;
    });
}

std::vector<NvLink> read_nvlinks(const NvmlLibrary& nvml, nvmlDevice_t device, const Gpu& gpu) {
    const bool all_up = gpu.compute_capability.value_or({}) >= Version{9} &&
                        attempt([&] { return has_every_link_up(nvml, device); }).value_or(false);
    std::vector<NvLink> links;
    std::optional<bool> switched;
    const unsigned most_links = gpu.compute_capability.value_or({}) >= Version{10} ? 36 : links_of_hopper;
    for (unsigned link = 0; link < most_links; ++link) {
        if (link >= links_of_hopper && links.size() < link) break;
        nvmlEnableState_t state = NVML_FEATURE_ENABLED;
        const nvmlReturn_t result = all_up && link < links_of_hopper
                                        ? NVML_SUCCESS
                                        : VENDOR_FUNCTION(nvml, nvmlDeviceGetNvLinkState)(device, link, &state);
        if (result == NVML_ERROR_NOT_SUPPORTED || result == NVML_ERROR_INVALID_ARGUMENT) continue; // no such link
        nvml.require("nvmlDeviceGetNvLinkState", result);
        const bool up = state == NVML_FEATURE_ENABLED;
        if (up && !switched) switched = ends_at_switch(nvml, device, link); // all of a GPU's links end alike
        links.push_back({static_cast<int>(link), up, up && *switched});
    }
    return links;
}

/// P2P is mutual, so each pair is asked about once: earlier GPUs already have their answer.
std::vector<int> read_peers_without_p2p(const NvmlLibrary& nvml, std::size_t own,
                                        const std::vector<nvmlDevice_t>& devices, const std::vector<Gpu>& gpus) {
    std::vector<int> peers;
    for (std::size_t peer = 0; peer < devices.size(); ++peer) {
        if (peer == own || gpus[peer].error) continue;
        nvmlGpuP2PStatus_t status = NVML_P2P_STATUS_OK;
        if (peer > own || !gpus[peer].peers_without_p2p.known())
            NVML_REQUIRE(nvmlDeviceGetP2PStatus, devices[own], devices[peer], NVML_P2P_CAPS_INDEX_READ, &status);
        else if (contains(*gpus[peer].peers_without_p2p, static_cast<int>(own)))
            status = NVML_P2P_STATUS_NOT_SUPPORTED;
        if (status != NVML_P2P_STATUS_OK) peers.push_back(static_cast<int>(peer));
    }
    return peers;
}

void read_identity(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    NvmlText text{};
    gpu.uuid = attempt([&] {
                   NVML_REQUIRE(nvmlDeviceGetUUID, device, text.data(), text.size());
                   return std::string(text.data());
               }).value_or("");
    gpu.name = attempt([&] {
                   NVML_REQUIRE(nvmlDeviceGetName, device, text.data(), text.size());
                   return std::string(text.data());
               }).value_or("");
    gpu.pci = attempt([&] {
                  nvmlPciInfo_t pci{};
                  NVML_REQUIRE(nvmlDeviceGetPciInfo, device, &pci);
                  return normal_pci_address(pci.busId);
              }).value_or("");
    gpu.compute_capability = attempt([&] {
        Version version;
        NVML_REQUIRE(nvmlDeviceGetCudaComputeCapability, device, &version.major, &version.minor);
        return version;
    });
}

void read_inventory(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    gpu.vbios = attempt([&] {
        NvmlText text{};
        NVML_REQUIRE(nvmlDeviceGetVbiosVersion, device, text.data(), text.size());
        return std::string(text.data());
    });
    gpu.power_limit = attempt([&] {
        unsigned milliwatts = 0;
        NVML_REQUIRE(nvmlDeviceGetEnforcedPowerLimit, device, &milliwatts);
        return static_cast<int>(milliwatts / 1000);
    });
}

/// Everything except the questions about pairs of GPUs.
void read_gpu(const NvmlLibrary& nvml, nvmlDevice_t device, Gpu& gpu) {
    read_identity(nvml, device, gpu);
    const std::optional<VendorError> death = nvml.take_death();
    try_start_calls(nvml, device, gpu); // an error in one of these comes first, since it stops more jobs
    if (!gpu.error) gpu.error = death;
    if (gpu.error) return;
    gpu.nvlinks = attempt([&] { return read_nvlinks(nvml, device, gpu); });
    read_link_ends(nvml, device, gpu);
    read_gpu_health(nvml, device, gpu);
    read_inventory(nvml, device, gpu);
    gpu.error = nvml.take_death();
}

void read_pairs(const NvmlLibrary& nvml, const std::vector<nvmlDevice_t>& devices, std::vector<Gpu>& gpus) {
    for (std::size_t i = 0; i < gpus.size(); ++i)
        if (!gpus[i].error)
            gpus[i].peers_without_p2p = attempt([&] { return read_peers_without_p2p(nvml, i, devices, gpus); });
}

std::vector<Gpu> read_gpus(const NvmlLibrary& nvml, unsigned count) {
    std::vector<Gpu> gpus(count);
    std::vector<nvmlDevice_t> devices(count);
    nvml.take_death(); // so that an earlier call's error is not held against the first GPU
    for (unsigned i = 0; i < count; ++i) {
        gpus[i].index = static_cast<int>(i);
        gpus[i].refused_calls = std::vector<VendorError>();
        gpus[i].error = open_gpu(nvml, i, devices[i]);
        if (!gpus[i].error) read_gpu(nvml, devices[i], gpus[i]);
    }
    read_pairs(nvml, devices, gpus);
    if (any(gpus, [](const Gpu& gpu) { return !gpu.error && !gpu.peers_without_p2p.known(); })) {
        blame_failing_pairs(nvml, devices, gpus);
        read_pairs(nvml, devices, gpus);
    }
    return gpus;
}

} // namespace

Nvml probe_nvml() {
    const NvmlLibrary nvml;
    Nvml facts{.library = description_of(nvml)};
    if (!facts.library.loaded()) return facts;
    if (const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlInit)(); result != NVML_SUCCESS) {
        facts.library.start_error = nvml.error("nvmlInit", result);
        return facts;
    }
    facts.driver_version = attempt([&] {
        NvmlText text{};
        NVML_REQUIRE(nvmlSystemGetDriverVersion, text.data(), text.size());
        return std::string(text.data());
    });
    facts.cuda_version = attempt([&] {
        int code = 0;
        NVML_REQUIRE(nvmlSystemGetCudaDriverVersion, &code);
        return Version::from_cuda_code(code);
    });
    unsigned count = 0;
    if (const nvmlReturn_t result = VENDOR_FUNCTION(nvml, nvmlDeviceGetCount)(&count); result != NVML_SUCCESS)
        facts.library.start_error = nvml.error("nvmlDeviceGetCount", result);
    else
        facts.gpus = read_gpus(nvml, count);
    return facts;
}

} // namespace preflight
