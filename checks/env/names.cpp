#include "env/names.h"

namespace preflight {
namespace {

bool belongs_to_others(const std::string& name) {
    return contains(std::array{Reader::plugin, Reader::framework, Reader::build}, variable_named(name).reader);
}

bool is_read_by_extension(const std::string& name, const Input& in) {
    const Injected* injected = (*in.plan.libraries)->injected.if_known();
    return injected != nullptr &&
           any(injected->extensions, [&](const auto& extension) { return contains(extension.second.variables, name); });
}

} // namespace

bool is_libnccl_unseen(const Input& in) {
    return reading_of(in.facts.job).doubts.python && (!in.plan.libraries.known() || in.plan.nccl() == nullptr);
}

const Strings& names_read_by_nccl(const Input& in) {
    if (is_libnccl_unseen(in)) return listed_nccl_variables();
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
        if (is_libnccl_unseen(in)) {
            if (!contains(listed_nccl_variables(), name)) unread.push_back(setting);
            continue;
        }
        if (is_read_by_extension(name, in)) continue;
        const auto reads_it = [&](const auto& plugin) { return contains(plugin.second.variables, name); };
        if (!contains(names_read_by_nccl(in), name) && !any((*in.plan.libraries)->plugins, reads_it))
            unread.push_back(setting);
    }
    return unread;
}

} // namespace preflight
