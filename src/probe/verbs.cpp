#include <cerrno>
#include <cstring>

#include <infiniband/mlx5dv.h>

#include "os/files.h"
#include "probe/probes.h"
#include "probe/verbs_library.h"

namespace preflight {
namespace {

VendorError verbs_error(const char* call, int code) { return {call, code, std::strerror(code)}; }

int read_roce_version(const std::string& device, int port, int index) {
    const std::string type =
        read_attribute(sformat("/sys/class/infiniband/{}/ports/{}/gid_attrs/types/{}", device, port, index));
    if (type.ends_with("RoCE v1")) return 1;
    return type == "RoCE v2" ? 2 : 0;
}

std::vector<Gid> read_gids(const OpenLibrary& verbs, ibv_context* context, const std::string& device,
                           const VerbsPort& port) {
    std::vector<Gid> gids;
    for (int index = 0; index < port.gid_table_length; ++index) {
        ibv_gid raw{};
        if (VENDOR_FUNCTION(verbs, ibv_query_gid)(context, static_cast<std::uint8_t>(port.number), index, &raw) != 0)
            continue;
        Address address;
        std::memcpy(address.bytes.data(), raw.raw, address.bytes.size());
        if (!address.is_zero()) gids.push_back({index, address, read_roce_version(device, port.number, index)});
    }
    return gids;
}

/// NCCL's own test: register descriptor -1, which fails either way, and see how. It pins no memory.
bool takes_dma_buf(const OpenLibrary& verbs, ibv_context* context) {
    const auto register_buffer = attempt([&] { return VENDOR_FUNCTION(verbs, ibv_reg_dmabuf_mr); });
    if (!register_buffer.known()) return false;
    ibv_pd* domain = VENDOR_FUNCTION(verbs, ibv_alloc_pd)(context);
    if (domain == nullptr) throw Unknown{verbs_error("ibv_alloc_pd", errno).describe()};
    (*register_buffer)(domain, 0, 0, 0, -1, 0);
    const int error = errno;
    VENDOR_FUNCTION(verbs, ibv_dealloc_pd)(domain);
    return error != EOPNOTSUPP && error != EPROTONOSUPPORT;
}

void read_ports(const OpenLibrary& verbs, ibv_context* context, VerbsDevice& device) {
    ibv_device_attr device_attributes{};
    if (const int error = VENDOR_FUNCTION(verbs, ibv_query_device)(context, &device_attributes); error != 0) {
        device.error = verbs_error("ibv_query_device", error);
        return;
    }
    for (int number = 1; number <= device_attributes.phys_port_cnt; ++number) {
        ibv_port_attr attributes{};
        if (const int error = query_port(verbs, context, number, attributes); error != 0) {
            device.error = verbs_error("ibv_query_port", error);
            continue;
        }
        VerbsPort port{.number = number,
                       .active = attributes.state == IBV_PORT_ACTIVE,
                       .mtu = 128 << std::min<int>(attributes.active_mtu, IBV_MTU_4096),
                       .gid_table_length = attributes.gid_tbl_len};
        if (port.active && attributes.link_layer == IBV_LINK_LAYER_ETHERNET)
            port.gids = read_gids(verbs, context, device.name, port);
        device.ports.push_back(port);
    }
}

VerbsDevice read_verbs_device(const OpenLibrary& verbs, ibv_device* listed) {
    VerbsDevice device{.name = VENDOR_FUNCTION(verbs, ibv_get_device_name)(listed)};
    ibv_context* context = VENDOR_FUNCTION(verbs, ibv_open_device)(listed);
    if (context == nullptr) {
        device.error = verbs_error("ibv_open_device", errno);
        return device;
    }
    read_ports(verbs, context, device);
    device.dma_buf = attempt([&] { return takes_dma_buf(verbs, context); });
    VENDOR_FUNCTION(verbs, ibv_close_device)(context);
    return device;
}

} // namespace

Verbs probe_verbs(const Environment& environment) {
    Strings names = {"libibverbs.so", "libibverbs.so.1"};
    // Recent releases try the library that this variable names first. We assume that a job which sets it runs one.
    if (const Strings named = possible_values("NCCL_IBVERBS_LIB", environment); !named.empty())
        names.insert(names.begin(), named.front());
    const OpenLibrary verbs(names);
    Verbs facts{.library = description_of(verbs)};
    if (!facts.library.loaded()) return facts;
    int count = 0;
    ibv_device** listed = VENDOR_FUNCTION(verbs, ibv_get_device_list)(&count);
    if (listed == nullptr) {
        facts.library.start_error = verbs_error("ibv_get_device_list", errno);
        return facts;
    }
    const OpenLibrary mlx5({"libmlx5.so", "libmlx5.so.1"});
    for (int i = 0; i < count; ++i) {
        facts.devices.push_back(read_verbs_device(verbs, listed[i]));
        facts.devices.back().mlx5 =
            attempt([&] { return mlx5.loaded() && VENDOR_FUNCTION(mlx5, mlx5dv_is_supported)(listed[i]); });
    }
    return facts;
}

} // namespace preflight
