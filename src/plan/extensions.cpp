#include "plan/extensions.h"

#include "base/lists.h"

namespace preflight {
namespace {

Strings extension_files(const std::string& kind, const std::string& name, const ReleaseBehaviour& behaviour) {
    if (!behaviour.plugin_name_is_file) return name.empty() ? Strings() : Strings{name};
    return plugin_file_names(kind, name, behaviour);
}

bool offers_accepted_api(const Extension& extension, ExtensionKind kind, const Plan& plan) {
    const bool is_tuner = kind == ExtensionKind::tuner;
    const int oldest = is_tuner ? plan.behaviour.oldest_tuner_api : 1;
    const int newest = is_tuner ? plan.behaviour.newest_tuner_api : plan.behaviour.newest_profiler_api;
    const bool may_take_newer = plan.release.value_or(newest_examined) > newest_source;
    return any(is_tuner ? extension.tuner_apis : extension.profiler_apis,
               [&](int api) { return api >= oldest && (api <= newest || may_take_newer); });
}

} // namespace

ExtensionChoice plan_extension(ExtensionKind kind, const Plan& plan) {
    const ReleaseBehaviour& behaviour = plan.behaviour;
    if ((kind == ExtensionKind::tuner ? behaviour.newest_tuner_api : behaviour.newest_profiler_api) == 0) return {};
    const Setting* setting = plan.settings.find(sformat("NCCL_{}_PLUGIN", upper(name_of(kind))));
    const std::string name = setting != nullptr ? setting->value : "";
    // A release that lacks these keywords finds no file of that name, so it too loads nothing. Google's recipes use the
    // second.
    if (is_one_of(lower(name), {"none", "unused"})) return {};

    const std::map<std::string, Extension>& extensions = (*plan.libraries)->injected->extensions;
    ExtensionChoice choice{.asked_for = name.empty() ? nullptr : setting,
                           .files = extension_files(name_of(kind), name, behaviour)};
    for (const std::string& file : choice.files) {
        const Extension* extension = lookup(extensions, file);
        if (extension == nullptr) continue;
        choice.found = extension;
        choice.problem = extension->load_error;
        if (!choice.problem.empty()) continue;
        if (!offers_accepted_api(*extension, kind, plan))
            choice.problem = sformat("it offers no {} interface that this release takes", name_of(kind));
        return choice;
    }
    const Plugin* network = loaded_network_plugin(plan);
    choice.in_network_plugin =
        network != nullptr && any(extensions, [&](const auto& entry) {
            return entry.second.path == network->path && offers_accepted_api(entry.second, kind, plan);
        });
    return choice;
}

const Plugin* loaded_network_plugin(const Plan& plan) {
    for (const PluginChoice& choice : plan_plugins(**plan.libraries, plan.settings, plan.behaviour))
        if (choice.usable()) return choice.found;
    return nullptr;
}

} // namespace preflight
