// What the kernel shows of the node.
#pragma once

#include <map>

#include "base/address.h"
#include "base/enums.h"
#include "base/fact.h"
#include "base/text.h"

namespace preflight {

/// The link above a device. The best is what both of its ends can do.
struct PciLink {
    std::string address;
    int width = 0;
    int best_width = 0;
    int speed = 0; ///< GT/s
    int best_speed = 0;
};

struct PciSwitch {
    std::string address;  ///< of its upstream port
    std::uint64_t id = 0; ///< vendor, device, and the subsystem's vendor and device
    Strings peers;        ///< switches that have a link to it, beside the tree
};

struct PciDevice {
    std::string address; ///< 0000:18:00.0
    int device_id = 0;
    int numa_node = -1;
    Strings bridges;                   ///< from the root port down to the device's parent
    std::vector<PciLink> links;        ///< its own, then those of the switches above it
    Fact<Strings> redirecting_bridges; ///< those whose ACS sends peer traffic to the root
    Fact<bool> translated;             ///< by an IOMMU that is not in passthrough mode
    Fact<std::vector<PciSwitch>> switches;
};

enum class LinkLayer { other, infiniband, ethernet };
enum class PortState { down, init, armed, active };
VALUES(PortState, "down", "init", "armed", "active")

struct AdapterPort {
    int number = 0;
    PortState state = PortState::down;
    std::string physical_state;
    LinkLayer link_layer = LinkLayer::other;
    int rate = 0; ///< Gb/s
    Fact<std::map<std::string, std::uint64_t>> error_counters;
    Fact<bool> ecn; ///< on RoCE: whether any priority has it
    Fact<bool> pfc;
};

/// An RDMA device as sysfs shows it, whether or not this process may use it.
struct Adapter {
    std::string name;
    std::optional<PciDevice> pci; ///< a software device has none
    bool efa = false;
    std::vector<AdapterPort> ports;
    std::string firmware;
    Fact<bool> internal; ///< it manages the board's NVSwitches, and leads to no other node
};

/// Slingshot has no verbs device. Only libfabric drives it.
struct SlingshotAdapter {
    std::string name;      ///< cxi0
    std::string interface; ///< its Ethernet side, hsn0
    bool granted = false;  ///< this process may open it
};

struct Devices {
    std::vector<PciDevice> gpus;
    int nvswitches = 0;
    std::vector<Adapter> adapters;
    std::string kernel_driver; ///< the version of NVIDIA's kernel module; empty if it is not loaded
    Strings peer_memory;       ///< the modules that show in sysfs, by the path at which they do
    int imex_channels = 0;     ///< that this process may open

    std::string efa_installer;
    Fact<Strings> driven_gpus; ///< the addresses of those that the `nvidia` driver has, and should start
    Fact<bool> gpus_withheld;  ///< a cgroup or a file's mode keeps this process from one
    Fact<bool> ib_umad;        ///< that module is loaded
    Fact<std::vector<SlingshotAdapter>> slingshot;
    Fact<bool> amd_gpus; ///< it has some that can compute
};

struct Interface {
    std::string name;
    int index = 0;
    bool running = false;
    bool bridge = false;
    bool physical = false; ///< it is, or stands on, a real device
    bool default_route = false;
    int mtu = 0;
    int speed = 0; ///< Mb/s; 0 if the kernel does not say
    Fact<std::optional<PciDevice>> pci;
};

struct InterfaceAddress {
    std::string interface; ///< the label, such as eth0:1
    Address address;
    int prefix_length = 0;
};

struct Network {
    std::vector<Interface> interfaces;
    std::vector<InterfaceAddress> addresses; ///< in the kernel's order, which decides NCCL's choice
    Fact<std::vector<int>> listening_ports;
};

/// Host names, and what they resolved to.
using Lookups = std::map<std::string, std::vector<Address>>;

inline constexpr std::uint64_t unlimited = UINT64_MAX;

enum class Resource { address_space, memlock, open_files, processes, stack };
VALUES(Resource, "as", "memlock", "nofile", "nproc", "stack")

struct Limit {
    std::uint64_t soft = unlimited;
    std::uint64_t hard = unlimited;
};

struct Limits {
    std::map<Resource, Limit> resources;
    bool may_lock_memory = false; ///< CAP_IPC_LOCK, outside any user namespace
    Fact<std::uint64_t> cgroup_processes;
    Fact<std::uint64_t> cgroup_memory;
    Fact<std::uint64_t> cgroup_millicores;

    Limit of(Resource resource) const {
        if (!resources.contains(resource)) throw Unknown{"the " + name_of(resource) + " limit could not be read"};
        return resources.at(resource);
    }
};

struct SharedMemory {
    std::uint64_t size = 0;
    std::uint64_t free = 0;
    std::string error; ///< why no file can be made there
};

enum class Container { none, kubernetes, other };

/// As CPUID gives them; 0 on other architectures.
struct CpuModel {
    int family = 0;
    int model = 0;
};

struct Platform {
    std::string architecture;
    std::string cpu_vendor;
    Container container = Container::none;
    bool virtual_machine = false;
    std::string kernel;
    std::string product;
    std::string boot; ///< a hash of the boot id, which with the host's name is NCCL's idea of a node
    Fact<CpuModel> cpu_model;
};

struct Cpus {
    int allowed = 0;
    std::vector<int> allowed_numa_nodes;
    bool numa_node_without_memory = false; ///< one that has CPUs
    bool numa_calls_work = true;
    Fact<std::vector<int>> numa_nodes_without_cpus; ///< that have memory
};

/// An Xid, an SXid or a lost link, from the kernel's log.
struct KernelEvent {
    enum class Kind { xid, switch_xid, link_down };

    Kind kind = Kind::xid;
    int code = 0;
    std::string address; ///< the start of a PCI address
    int age = 0;         ///< seconds
    bool fatal = false;
};

VALUES(KernelEvent::Kind, "Xid", "SXid", "link")

struct Logs {
    Fact<std::vector<KernelEvent>> kernel;
    Fact<Strings> fabric_manager; ///< its last errors since it started
};

/// The part of the node that is cheap and safe to read.
struct System {
    Platform platform;
    Limits limits;
    Fact<SharedMemory> shared_memory;
    Fact<Network> network;
    Fact<Cpus> cpus;
    Fact<int> uptime;              ///< seconds
    Fact<std::uint64_t> stray_cma; ///< bytes by which CmaFree exceeds CmaTotal
};

} // namespace preflight
