#include "job/secrets.h"

#include "base/lists.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

bool is_read_by_job(const std::string& name, const Facts& facts) {
    return facts.software.known() && any(facts.software->resolutions, [&](const Resolution& libraries) {
               return (libraries.nccl && contains(libraries.nccl->variables, name)) ||
                      any(libraries.plugins,
                          [&](const auto& plugin) { return contains(plugin.second.variables, name); });
           });
}

bool is_in_policy(const std::string& name, const Facts& facts) {
    const auto* files = facts.config_files.known() ? facts.config_files->plugin_files.if_known() : nullptr;
    return files != nullptr && any(*files, [&](const auto& file) {
               return contains(mapped(file.second.demands, &PolicyDemand::name), name);
           });
}

bool may_show_value(const std::string& name, const Facts& facts, const Strings& also_read) {
    if (is_listed_variable(name)) return variable_named(name).type != ValueType::secret;
    if (contains(also_read, name) || is_read_by_job(name, facts) || is_in_policy(name, facts)) return true;
    const std::string meant = name_meant(name, listed_nccl_variables());
    return !meant.empty() && variable_named(meant).type != ValueType::secret;
}

} // namespace

std::string exported_names(const std::string& list) {
    const auto says_what_is_exported = [](const std::string& item) {
        return is_one_of(upper(item), {"ALL", "NONE", "NIL"}) || is_listed_variable(item);
    };
    const Strings names = filtered(split(list, ","), says_what_is_exported);
    return names.empty() ? "NONE" : join(names, ",");
}

void withhold_secrets(Facts& facts, const Strings& also_read) {
    const auto withhold = [&](const std::string& name, std::string& value) {
        value = value.empty() || may_show_value(name, facts, also_read) ? without_credentials(value) : withheld_mark;
    };
    for (Environment* variables : {&facts.environment, &facts.job.command_variables})
        for (auto& [name, value] : *variables) withhold(name, value);
    if (const auto list = facts.environment.find("SLURM_EXPORT_ENV"); list != facts.environment.end())
        list->second = exported_names(list->second);
    if (!facts.config_files.known()) return;
    for (auto& [path, file] : facts.config_files->conf)
        for (ConfLine& line : file.lines) withhold(line.name_intended(), line.value);
}

} // namespace preflight
