#include "probe/adapters.h"

#include "base/lists.h"
#include "os/children.h"
#include "os/files.h"
#include "probe/pci.h"
#include "probe/roce_settings.h"

namespace preflight {
namespace {

constexpr int amazon_vendor = 0x1d0f;

/// The adapter's firmware answers these, or fails to.
std::string ask_adapter(const std::string& path) {
    const DriverCall call("a read of " + path);
    return read_attribute(path);
}

/// The name in an attribute such as "4: ACTIVE".
std::string read_state_name(const std::string& path) { return trim(split(ask_adapter(path), ":").back()); }

AdapterPort read_adapter_port(const std::string& path) {
    AdapterPort port{.number = static_cast<int>(parse_integer(base_name(path)).value_or(0))};
    const std::string state = read_state_name(path + "/state");
    if (!is_one_of(state, {"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"}))
        throw Unknown{sformat("{}/state cannot be read", path)};
    if (state == "INIT") port.state = PortState::init;
    if (state == "ARMED") port.state = PortState::armed;
    if (state == "ACTIVE") port.state = PortState::active;
    port.physical_state = read_state_name(path + "/phys_state");
    const std::string link_layer = ask_adapter(path + "/link_layer");
    if (!is_one_of(link_layer, {"InfiniBand", "Ethernet", "Unknown", "Unspecified"}))
        throw Unknown{sformat("{}/link_layer cannot be read", path)};
    if (link_layer == "InfiniBand") port.link_layer = LinkLayer::infiniband;
    if (link_layer == "Ethernet") port.link_layer = LinkLayer::ethernet;
    port.rate = static_cast<int>(parse_integer(split(ask_adapter(path + "/rate"), " .").front()).value_or(0));
    if (port.link_layer == LinkLayer::ethernet && port.state == PortState::active) {
        std::string interface = ask_adapter(path + "/gid_attrs/ndevs/0");
        if (const Strings own = list_directory(path + "/../../device/net"); interface.empty() && !own.empty())
            interface = own.front();
        port.ecn = attempt([&] { return has_ecn(interface); });
        port.pfc = attempt([&] { return has_pfc(interface); });
    }
    return port;
}

/// The firmware is slow to give its product data, so only an adapter with the internal ports' speed is asked.
bool is_internal(const Adapter& adapter, const std::string& path) {
    constexpr int internal_rate = 100;
    const bool may_be = all(adapter.ports, [](const AdapterPort& port) {
        return port.link_layer == LinkLayer::infiniband && port.rate <= internal_rate;
    });
    const std::string product_data = path + "/device/vpd";
    if (!may_be || !path_exists(product_data)) return false;
    const DriverCall call("a read of " + product_data);
    const Fact<std::string> text = read_file(product_data);
    if (!text.known()) throw Unknown{sformat("{}: {}", product_data, text.reason())};
    return has_text(*text, "SW_MNG");
}

Adapter read_adapter(const std::string& name) {
    const std::string path = "/sys/class/infiniband/" + name;
    note_step(path);
    Adapter adapter{.name = name,
                    .pci = read_pci_device(path + "/device"),
                    .efa = read_number(path + "/device/vendor", 16) == amazon_vendor,
                    .firmware = ask_adapter(path + "/fw_ver")};
    for (const std::string& port : list_directory(path + "/ports"))
        adapter.ports.push_back(read_adapter_port(sformat("{}/ports/{}", path, port)));
    adapter.internal = attempt([&] { return is_internal(adapter, path); });
    return adapter;
}

} // namespace

ErrorCounters read_error_counters(const std::string& adapter, int port) {
    ErrorCounters counters;
    for (const char* name : {"link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors",
                             "local_link_integrity_errors", "excessive_buffer_overrun_errors"}) {
        const std::string path = sformat("/sys/class/infiniband/{}/ports/{}/counters/{}", adapter, port, name);
        if (const auto count = parse_integer(ask_adapter(path)))
            counters[name] = static_cast<std::uint64_t>(std::max<std::int64_t>(*count, 0));
        else if (path_exists(path))
            throw Unknown{path + " cannot be read"};
    }
    if (counters.empty()) throw Unknown{adapter + " shows no error counters"};
    return counters;
}

std::vector<Adapter> read_adapters() {
    const Unknown not_read{"only the counters of the fastest active ports are read"};
    std::vector<Adapter> adapters = mapped(list_directory("/sys/class/infiniband"), read_adapter);
    int fastest = 0;
    for (const Adapter& adapter : adapters)
        for (const AdapterPort& port : adapter.ports)
            if (port.state == PortState::active) fastest = std::max(fastest, port.rate);
    // A Blackwell board has slow internal ports, and reading their counters fills the kernel's log with errors.
    for (Adapter& adapter : adapters)
        for (AdapterPort& port : adapter.ports)
            if (port.state == PortState::active && port.rate == fastest)
                port.error_counters = attempt([&] { return read_error_counters(adapter.name, port.number); });
            else
                port.error_counters = not_read;
    return adapters;
}

} // namespace preflight
