// GPUs, NVSwitches and RDMA adapters, from sysfs.
#include <cstdlib>

#include "base/lists.h"
#include "probe/children.h"
#include "probe/files.h"
#include "probe/probes.h"

namespace preflight {
namespace {

constexpr int nvidia_vendor = 0x10de;
constexpr int amazon_vendor = 0x1d0f;
constexpr int display_class = 0x03;
constexpr int other_bridge_class = 0x0680;

bool is_pci_address(const std::string& name) {
    const Strings parts = split(name, ":.");
    return parts.size() == 4 && all(parts, [](const std::string& part) { return parse_integer(part, 16).has_value(); });
}

std::optional<PciDevice> read_pci_device(const std::string& link) {
    const std::string path = real_path(link);
    Strings chain = filtered(split(path, "/"), is_pci_address);
    if (chain.empty()) return std::nullopt;
    PciDevice device{.address = chain.back()};
    const std::string directory = path.substr(0, path.rfind(device.address) + device.address.size());
    device.device_id = static_cast<int>(read_number(directory + "/device", 16).value_or(0));
    device.numa_node = static_cast<int>(read_number(directory + "/numa_node").value_or(-1));
    chain.pop_back();
    device.bridges = chain;
    return device;
}

void read_nvidia_devices(Devices& devices) {
    const std::string bus = "/sys/bus/pci/devices/";
    if (!path_exists("/sys/bus")) throw Unknown{"/sys is not mounted"};
    for (const std::string& address : list_directory(bus)) {
        if (read_number(bus + address + "/vendor", 16) != nvidia_vendor) continue;
        const std::int64_t class_code = read_number(bus + address + "/class", 16).value_or(0);
        if (class_code >> 8 == other_bridge_class) ++devices.nvswitches;
        if (class_code >> 16 != display_class) continue;
        if (const auto gpu = read_pci_device(bus + address)) devices.gpus.push_back(*gpu);
    }
    std::sort(devices.gpus.begin(), devices.gpus.end(),
              [](const PciDevice& a, const PciDevice& b) { return a.address < b.address; });
}

/// The name in an attribute such as "4: ACTIVE".
std::string read_state_name(const std::string& path) { return trim(split(read_attribute(path), ":").back()); }

AdapterPort read_adapter_port(const std::string& path) {
    AdapterPort port{.number = static_cast<int>(parse_integer(base_name(path)).value_or(0))};
    const std::string state = read_state_name(path + "/state");
    if (state.empty()) throw Unknown{sformat("{}/state cannot be read", path)};
    if (state == "INIT") port.state = PortState::init;
    if (state == "ARMED") port.state = PortState::armed;
    if (state == "ACTIVE") port.state = PortState::active;
    port.physical_state = read_state_name(path + "/phys_state");
    const std::string link_layer = read_attribute(path + "/link_layer");
    if (link_layer == "InfiniBand") port.link_layer = LinkLayer::infiniband;
    if (link_layer == "Ethernet") port.link_layer = LinkLayer::ethernet;
    port.rate = static_cast<int>(parse_integer(split(read_attribute(path + "/rate"), " .").front()).value_or(0));
    return port;
}

Adapter read_adapter(const std::string& name) {
    const std::string path = "/sys/class/infiniband/" + name;
    note_driver_call("a read of " + path); // the adapter's firmware answers these, or fails to
    Adapter adapter{.name = name,
                    .pci = read_pci_device(path + "/device"),
                    .efa = read_number(path + "/device/vendor", 16) == amazon_vendor};
    for (const std::string& port : list_directory(path + "/ports"))
        adapter.ports.push_back(read_adapter_port(sformat("{}/ports/{}", path, port)));
    return adapter;
}

std::string read_kernel_driver() {
    std::string version = read_attribute("/sys/module/nvidia/version");
    if (!version.empty()) return version;
    for (const std::string& word : words(read_attribute("/proc/driver/nvidia/version")))
        if (has_text(word, ".") && Version::parse(word)) return word;
    return "";
}

} // namespace

Devices probe_devices() {
    Devices devices;
    note_step("the PCI devices in /sys");
    read_nvidia_devices(devices);
    devices.kernel_driver = read_kernel_driver();
    const std::string peers = "/sys/kernel/mm/memory_peers/";
    Strings modules = mapped(list_directory(peers), [&](const std::string& name) { return peers + name; });
    modules.emplace_back("/sys/module/nvidia_peermem");
    devices.peer_memory = filtered(modules, [](const std::string& path) { return path_exists(path + "/version"); });
    devices.adapters = mapped(list_directory("/sys/class/infiniband"), read_adapter);
    return devices;
}

} // namespace preflight
