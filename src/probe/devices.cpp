// GPUs, NVSwitches and network adapters, from sysfs.
#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

#include "base/lists.h"
#include "os/children.h"
#include "os/files.h"
#include "probe/adapters.h"
#include "probe/pci.h"
#include "probe/probes.h"

namespace preflight {
namespace {

constexpr int nvidia_vendor = 0x10de;
constexpr int amd_vendor = 0x1002;
constexpr int accelerator_class = 0x12;
constexpr int headless_display_class = 0x0380;
constexpr int display_class = 0x03;
constexpr int other_bridge_class = 0x0680;

void read_gpus_and_switches(Devices& devices) {
    const std::string bus = "/sys/bus/pci/devices/";
    if (!path_exists("/sys/bus")) throw Unknown{"/sys is not mounted"};
    // A server's own display chip may be AMD's too. It has neither ROCm's device file nor an accelerator's class.
    devices.amd_gpus = path_exists("/dev/kfd");
    for (const std::string& address : list_directory(bus)) {
        const std::int64_t vendor = read_number(bus + address + "/vendor", 16).value_or(0);
        if (vendor != nvidia_vendor && vendor != amd_vendor) continue;
        const std::int64_t class_code = read_number(bus + address + "/class", 16).value_or(0);
        if (vendor == amd_vendor) {
            if (class_code >> 16 == accelerator_class || class_code >> 8 == headless_display_class)
                devices.amd_gpus = true;
            continue;
        }
        if (class_code >> 8 == other_bridge_class) ++devices.nvswitches;
        if (class_code >> 16 != display_class) continue;
        if (const auto gpu = read_pci_device(bus + address)) devices.gpus.push_back(*gpu);
    }
    sort_by(devices.gpus, &PciDevice::address);
}

/// An administrator can tell the driver to leave a GPU alone.
bool is_excluded(const std::string& address) {
    const std::string path = sformat("/proc/driver/nvidia/gpus/{}/information", address);
    const DriverCall call("a read of " + path);
    return has_text(single_spaced(read_file(path).value_or("")), "GPU Excluded: Yes");
}

/// The GPUs that the nvidia driver should start. One that is given to a guest is bound to vfio-pci, or is a virtual
/// function.
Strings read_driven_gpus(const std::vector<PciDevice>& gpus) {
    const bool excludes_none = has_text(read_file("/proc/driver/nvidia/params").value_or(""), "ExcludedGpus: \"\"");
    return filtered(mapped(gpus, &PciDevice::address), [&](const std::string& address) {
        const std::string device = "/sys/bus/pci/devices/" + address;
        return name_behind(device + "/driver") == "nvidia" && !path_exists(device + "/physfn") &&
               (excludes_none || !is_excluded(address));
    });
}

/// nvidia0 or cxi3, but not nvidiactl.
Strings numbered(const Strings& names, std::string_view prefix) {
    return filtered(names, [&](const std::string& name) {
        return name.starts_with(prefix) && parse_integer(name.substr(prefix.size())).has_value();
    });
}

/// The kernel applies a cgroup's device rules to access() too, and unlike open() that starts no GPU.
bool is_withheld(const std::string& device_file) {
    return access(("/dev/" + device_file).c_str(), R_OK | W_OK) != 0 && (errno == EPERM || errno == EACCES);
}

std::vector<SlingshotAdapter> read_slingshot(const Strings& device_files) {
    Strings names = numbered(list_directory("/sys/class/cxi"), "cxi");
    for (const std::string& name : numbered(device_files, "cxi")) add_once(names, name);
    return mapped(names, [&](const std::string& name) {
        const Strings interfaces = list_directory(sformat("/sys/class/cxi/{}/device/net", name));
        return SlingshotAdapter{.name = name,
                                .interface = interfaces.empty() ? "hsn" + name.substr(3) : interfaces.front(),
                                .granted = contains(device_files, name) && !is_withheld(name)};
    });
}

std::string read_kernel_driver() {
    std::string version = read_attribute("/sys/module/nvidia/version");
    if (!version.empty()) return version;
    for (const std::string& word : words(read_attribute("/proc/driver/nvidia/version")))
        if (has_text(word, ".") && Version::parse(word)) return word;
    return "";
}

int count_imex_channels() {
    const std::string folder = "/dev/nvidia-caps-imex-channels/";
    const auto may_open = [&](const std::string& name) {
        return Descriptor(open((folder + name).c_str(), O_RDONLY | O_CLOEXEC)).is_open();
    };
    return static_cast<int>(count_of(list_directory(folder), may_open));
}

std::string read_efa_installer() {
    const std::string heading = split(read_attribute("/opt/amazon/efa_installed_packages"), "\n").front();
    return has_text(heading, "installer version") ? trim(split(heading, ":").back()) : "";
}

} // namespace

Strings probe_daemons() {
    note_step("the list of processes");
    if (!path_exists("/proc/1")) throw Unknown{"other processes cannot be seen"};
    Strings found;
    for (const std::string& entry : list_directory("/proc")) {
        if (!parse_integer(entry)) continue;
        const std::string name = read_attribute(sformat("/proc/{}/comm", entry));
        if (starts_with_any(name, {"nv-fabricmanage", "nvidia-imex", "nvidia-cuda-mps"})) add_once(found, name);
    }
    return found;
}

Devices probe_devices() {
    Devices devices;
    note_step("the PCI devices in /sys");
    read_gpus_and_switches(devices);
    devices.kernel_driver = read_kernel_driver();
    const std::string peers = "/sys/kernel/mm/memory_peers/";
    Strings modules = mapped(list_directory(peers), [&](const std::string& name) { return peers + name; });
    modules.emplace_back("/sys/module/nvidia_peermem");
    devices.peer_memory = filtered(modules, [](const std::string& path) { return path_exists(path + "/version"); });
    devices.imex_channels = count_imex_channels();
    devices.efa_installer = read_efa_installer();
    devices.driven_gpus = read_driven_gpus(devices.gpus);
    const Strings device_files = list_directory("/dev");
    devices.gpus_withheld = any(numbered(device_files, "nvidia"), is_withheld);
    devices.ib_umad = path_exists("/sys/module/ib_umad") || path_exists("/sys/class/infiniband_mad");
    devices.slingshot = read_slingshot(device_files);

    devices.adapters = read_adapters();
    return devices;
}

} // namespace preflight
