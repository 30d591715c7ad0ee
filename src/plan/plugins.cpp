#include "plan/plugins.h"

#include "base/lists.h"

namespace preflight {
namespace {

Strings file_names(const std::string& kind, const std::string& name, const Rules& rules) {
    if (name.empty()) return {sformat("libnccl-{}.so", kind)};
    const std::string suffixed = sformat("libnccl-{}-{}.so", kind, name);
    if (rules.plugin_file_needs_lib_name) return {name.starts_with("lib") && name.ends_with(".so") ? name : suffixed};
    return rules.plugin_name_is_file ? Strings{name, suffixed} : Strings{suffixed};
}

std::string api_problem(const Plugin& plugin, const Rules& rules) {
    const auto accepted = [&](int api) { return api >= rules.oldest_plugin_api && api <= rules.newest_plugin_api; };
    if (any(plugin.api_versions, accepted)) return "";
    if (plugin.api_versions.empty()) return "it exports no ncclNetPlugin table";
    return sformat("it offers network API {} and this release takes v{} to v{}",
                   prose_list(mapped(plugin.api_versions, [](int api) { return sformat("v{}", api); })),
                   rules.oldest_plugin_api, rules.newest_plugin_api);
}

PluginChoice choose_plugin(const std::string& name, const Resolution& libraries, const Rules& rules) {
    PluginChoice choice{name, file_names("net", name, rules)};
    for (const std::string& file : choice.files) {
        const Plugin* plugin = lookup(libraries.plugins, file);
        if (plugin == nullptr) continue;
        choice.found = plugin;
        choice.problem = plugin->load_error.empty() ? api_problem(*plugin, rules) : plugin->load_error;
        if (plugin->load_error.empty()) break;
    }
    return choice;
}

} // namespace

std::vector<PluginChoice> plan_plugins(const Resolution& libraries, const Settings& settings, const Rules& rules) {
    const std::string value = settings.text("NCCL_NET_PLUGIN");
    if (rules.plugin_none && lower(value) == "none") return {};
    const Strings names = rules.plugin_lists && !value.empty() ? words(value, ",") : Strings{value};
    return mapped(names, [&](const std::string& name) { return choose_plugin(name, libraries, rules); });
}

const Plugin* find_env_plugin(const Resolution& libraries, const Settings& settings, const Rules& rules) {
    const std::string name = settings.text("NCCL_ENV_PLUGIN");
    if (!rules.has_env_plugin || lower(name) == "none") return nullptr;
    for (const std::string& file : file_names("env", name, rules))
        if (const Plugin* plugin = lookup(libraries.plugins, file); plugin != nullptr && plugin->load_error.empty())
            return plugin;
    return nullptr;
}

} // namespace preflight
