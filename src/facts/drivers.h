// What NVML, the CUDA driver and libibverbs said.
#pragma once

#include "base/address.h"
#include "base/enums.h"
#include "base/fact.h"
#include "base/text.h"
#include "base/version.h"

namespace preflight {

struct VendorError {
    std::string call;
    int code = 0;
    std::string text;

    std::string describe() const { return sformat("{} returned {} ({})", call, code, text); }
};

struct VendorLibrary {
    std::string path;       ///< empty if it did not load
    std::string load_error; ///< the loader's words
    std::optional<VendorError> start_error;

    bool loaded() const { return !path.empty(); }
    bool started() const { return loaded() && !start_error; }
    std::string trouble() const { return start_error ? start_error->describe() : load_error; }
};

struct NvLink {
    int number = 0;
    bool up = false;
    bool to_switch = false;
    Fact<std::uint64_t> recoveries; ///< times that it had to retrain since the driver was loaded
    Fact<std::string> peer;         ///< the PCI address of the GPU at its other end; empty if there is none
};

struct RowRemap {
    int rows = 0;
    bool pending = false;
    bool failed = false;
};

struct GpuMemory {
    std::uint64_t total = 0;
    std::uint64_t used = 0; ///< without what the driver reserves
};

struct GpuProcess {
    int pid = 0; ///< in the host's namespace
    std::uint64_t memory = 0;
};

enum class ComputeMode { shared, exclusive, prohibited };
VALUES(ComputeMode, "shared", "exclusive", "prohibited")
enum class FabricState { not_supported, not_started, in_progress, completed };
VALUES(FabricState, "not_supported", "not_started", "in_progress", "completed")
enum class FabricHealth { not_supported, healthy, unhealthy, limited };

struct Fabric {
    FabricState state = FabricState::not_supported;
    std::optional<VendorError> error;
    FabricHealth health = FabricHealth::not_supported;
    std::string cluster; ///< empty unless NVLink reaches other nodes
    std::uint64_t clique = 0;
};

/// NVML's numbers. Those after the first five are newer than the header that we build with.
enum class RecoveryAction { none, reset, reboot, drain_p2p, drain_and_reset, recover_imex, bus_reset, system_reboot };

struct Gpu {
    int index = 0;
    std::optional<VendorError> error; ///< NVML cannot reach this GPU, or it is dead; the rest is then not to be used
    std::string uuid;
    std::string name;
    std::string pci;
    Fact<Version> compute_capability;
    Fact<std::vector<NvLink>> nvlinks;
    Fact<std::vector<int>> peers_without_p2p; ///< NVML indices
    Fact<int> c2c_speed;                      ///< MB/s over its links to a Grace CPU; 0 without any
    Fact<RowRemap> row_remap;
    Fact<bool> retirement_pending;
    Fact<int> retired_pages;
    Fact<std::uint64_t> uncorrected_errors; ///< since the last reset
    Fact<std::string> recovery_action;      ///< in words; empty if the driver asks for none
    Fact<int> recovery_code;                ///< NVML's number for that action
    Fact<Strings> slowdowns;                ///< hardware, heat, power brake, power cap
    Fact<int> temperature;
    Fact<int> performance_state;
    Fact<GpuMemory> memory;
    Fact<std::uint64_t> bar1;  ///< bytes of its memory that other PCIe devices can reach at once
    Fact<bool> reports_memory; ///< a GPU that uses the host's memory, as in a DGX Spark, does not
    Fact<std::vector<GpuProcess>> processes;
    Fact<ComputeMode> compute_mode;
    Fact<bool> mig;
    Fact<bool> vgpu;
    Fact<bool> persistence;
    Fact<Fabric> fabric;
    Fact<std::string> vbios;
    Fact<int> power_limit;            ///< watts, as enforced
    Fact<std::uint64_t> pcie_replays; ///< packets that its PCIe link had to send again
    /// Calls that NCCL needs, and that the driver does not offer or allow. The GPU itself may be sound.
    Fact<std::vector<VendorError>> refused_calls;
};

struct Nvml {
    VendorLibrary library;
    Fact<std::string> driver_version;
    Fact<Version> cuda_version;
    std::vector<Gpu> gpus;
};

struct CudaDevice {
    std::string uuid;
    std::string name;
    std::string pci;
    Fact<Version> compute_capability;
    Fact<bool> multicast;
    Fact<bool> gpudirect;
    Fact<bool> dma_buf;
    Fact<bool> virtual_memory;
    Fact<bool> memory_pools;
};

struct Cuda {
    VendorLibrary library;
    Fact<Version> api_version;
    std::vector<CudaDevice> devices; ///< in CUDA's order, before CUDA_VISIBLE_DEVICES is applied
    Fact<bool> has_mps_pipe;         ///< CUDA finds an MPS daemon's control pipe, so it is that daemon's client
};

struct Gid {
    int index = 0;
    Address address;
    int roce_version = 0; ///< 0 if sysfs does not show it, as for another container's entries
};

struct VerbsPort {
    int number = 0;
    bool active = false;
    int mtu = 0;
    int gid_table_length = 0;
    std::vector<Gid> gids; ///< the entries in use, on active RoCE ports
};

struct VerbsDevice {
    std::string name;
    std::optional<VendorError> error; ///< it could not be opened or queried
    Fact<bool> dma_buf;
    std::vector<VerbsPort> ports;
    Fact<bool> mlx5; ///< libmlx5 loads, and says that the device is one of its own
};

struct Verbs {
    VendorLibrary library;
    std::vector<VerbsDevice> devices;
};

} // namespace preflight
