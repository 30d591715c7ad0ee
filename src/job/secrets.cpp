#include "job/secrets.h"

#include <re2/re2.h>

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

/// A name need not suggest a secret to hold one. A value that only names another variable gives nothing away.
std::string without_unlisted_values(std::string_view line) {
    static const RE2 up_to_value(R"((?s)(.*?(['"]?)\b([A-Z][A-Z0-9_]*)=))", RE2::Latin1);
    static const RE2 whole_value(R"((?:'[^']*'|"[^"]*"|[^\s'"])*)", RE2::Latin1);
    static const RE2 reference(R"("?\$\{?\w+\}?"?)", RE2::Latin1);
    std::string clean;
    re2::StringPiece rest(line.data(), line.size());
    for (std::string lead, quote, name; RE2::Consume(&rest, up_to_value, &lead, &quote, &name);) {
        clean += lead;
        if (is_listed_variable(name)) continue;
        const re2::StringPiece from_value = rest;
        if (quote.empty())
            RE2::Consume(&rest, whole_value);
        else
            rest.remove_prefix(std::min(rest.find(quote.front()), rest.size()));
        const std::string value(from_value.data(), rest.data());
        clean += value.empty() || RE2::FullMatch(value, reference) ? value : "...";
    }
    return clean.append(rest.data(), rest.size());
}

} // namespace

std::string without_credentials(std::string_view text) {
    std::string clean(text);
    if (text.find_first_of("@?") == std::string_view::npos) return clean;
    static const RE2 user_in_url(R"((://)[^\s]*@)", RE2::Latin1);
    static const RE2 user_before_host(R"(^[^\s/:@]+:[^\s/]*@)", RE2::Latin1);
    static const RE2 query(R"((://[^\s?]*\?)\S*)", RE2::Latin1);
    RE2::GlobalReplace(&clean, user_in_url, sformat("\\1{}@", withheld_mark));
    RE2::Replace(&clean, user_before_host, sformat("{}@", withheld_mark));
    RE2::GlobalReplace(&clean, query, sformat("\\1{}", withheld_mark));
    return clean;
}

std::string without_secrets(std::string_view line) {
    static const RE2 secret(
        R"((?i)((?:\w*(?:token|secret|pass|pwd|key|auth|credential|cookie)\w*=)|--[\w-]*(?:token|secret|password|key)[ =])('[^']*'|"[^"]*"|[^\s'"]+))",
        RE2::Latin1);
    std::string clean = join(mapped(split(line, " "), without_credentials), " ");
    RE2::GlobalReplace(&clean, secret, "\\1...");
    return without_unlisted_values(clean);
}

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
