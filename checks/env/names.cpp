#include "env/names.h"

namespace preflight {
namespace {

bool belongs_to_others(const std::string& name) {
    const bool of_a_plugin = starts_with_any(name, {"NCCL_FASTRAK_", "NCCL_GPUDIRECTTCPX_", "NCCL_TCPX_", "NCCL_GIB_",
                                                    "NCCL_SHIMNET_", "NCCL_OFI_", "NCCL_SHARP_", "NCCL_UCX_",
                                                    "NCCL_PLUGIN_", "NCCL_TUNER_", "NCCL_INSPECTOR_", "NCCL_PROFILE",
                                                    "NCCL_TESTS_", "NCCL_NET_PLUGIN_", "NCCL_MSCCL", "NCCL_CTRAN_"});
    const bool of_pytorch =
        is_one_of(name, {"NCCL_ASYNC_ERROR_HANDLING", "NCCL_BLOCKING_WAIT", "NCCL_DESYNC_DEBUG", "NCCL_ENABLE_TIMING",
                         "NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK", "NCCL_AVOID_RECORD_STREAMS"});
    const bool of_a_build =
        any(Strings{"_VERSION", "_HOME", "_ROOT", "_DIR", "_PATH", "_PREFIX", "_LIB", "_LIBRARY", "_INCLUDE"},
            [&](const std::string& ending) { return name.ends_with(ending); });
    return name.starts_with("TORCH_") || of_a_plugin || of_pytorch || of_a_build;
}

/// Real names of other releases or builds that lie a letter or two from a different real name.
bool is_real_elsewhere(const std::string& name) {
    return is_one_of(name,
                     {"NCCL_CFT_ENABLE", "NCCL_PAT_ENABLE", "NCCL_RAS_ENABLE", "NCCL_GIN_ENABLE", "NCCL_WIN_ENABLE",
                      "NCCL_NVLS_ENABLE", "NCCL_NVTX_DISABLE", "NCCL_NVB_DISABLE", "NCCL_PXN_DISABLE"});
}

} // namespace

const Strings& names_read_by_nccl(const Input& in) {
    const NcclLibrary* nccl = in.plan.nccl();
    if (nccl == nullptr || nccl->variables.empty()) throw Unknown{"there is no libnccl to take the valid names from"};
    return nccl->variables;
}

std::vector<Setting> unread_settings(const Input& in) {
    std::vector<Setting> unread;
    for (const auto& [key, setting] : in.plan.settings.in_force) {
        const std::string& name = key;
        const std::string prefix = upper(split(name, "_").front());
        if (!is_variable_name(name) || edit_distance(prefix, "NCCL") > 1 || belongs_to_others(name)) continue;
        const auto reads_it = [&](const auto& plugin) { return contains(plugin.second.variables, name); };
        if (!contains(names_read_by_nccl(in), name) && !any((*in.plan.libraries)->plugins, reads_it))
            unread.push_back(setting);
    }
    return unread;
}

std::string name_meant(const std::string& name, const Strings& real_names) {
    if (is_real_elsewhere(name)) return "";
    const std::string capitals = upper(name);
    const Strings parts = words(capitals, "_");
    for (const std::string& real : real_names) { // NCCL_DISABLE_P2P
        const Strings real_parts = words(real, "_");
        if (std::is_permutation(parts.begin(), parts.end(), real_parts.begin(), real_parts.end())) return real;
    }
    constexpr std::size_t short_name = 13; // in which two edits lead to many other names
    std::string closest = nearest(capitals, real_names);
    return edit_distance(capitals, closest) <= (name.size() < short_name ? 1U : 2U) ? closest : "";
}

bool takes_text(const std::string& name) {
    const Strings endings = {"_FILE", "_PLUGIN", "_IFNAME", "_FAMILY", "_POLICY", "_MODE",  "_LEVEL", "_LEVELS",
                             "_ADDR", "_PATH",   "_LIB",    "_FORMAT", "_SUBSYS", "_RANGE", "_CPUSET"};
    return any(endings, [&](const std::string& ending) { return name.ends_with(ending); }) ||
           is_one_of(name, {"NCCL_ALGO", "NCCL_PROTO", "NCCL_COMM_ID", "NCCL_DEBUG", "NCCL_HOSTID", "NCCL_IB_HCA",
                            "NCCL_NET", "NCCL_NET_FORCE_MERGE", "NCCL_NO_CACHE", "NCCL_PROXY_PROFILE",
                            "NCCL_SOCKET_MAGIC", "NCCL_SYM_KERNEL", "NCCL_THREAD_THRESHOLDS"});
}

} // namespace preflight
