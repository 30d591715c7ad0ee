#include "plan/settings.h"

#include <cerrno>
#include <cstdlib>

#include "base/lists.h"
#include "job/environment.h"

namespace preflight {
namespace {

/// Mostly strtoll with base 0 and nothing checked: "true" is 0 and "4M" is 4.
std::optional<std::int64_t> number_in(const Setting& setting, const ReleaseBehaviour& behaviour) {
    const bool decimal = contains(behaviour.decimal_variables, setting.name);
    const char* start = setting.value.c_str();
    char* end = nullptr;
    errno = 0;
    const std::int64_t number = std::strtoll(start, &end, decimal ? 10 : 0);
    if (setting.value.empty() || errno != 0 || (end == start && behaviour.word_means_default)) return std::nullopt;
    if (decimal && (*end != '\0' || number > INT32_MAX || number < INT32_MIN)) return std::nullopt;
    return number;
}

Strings conf_paths(const Settings& settings, const ConfigFiles& files, const ReleaseBehaviour& behaviour) {
    Strings paths;
    if (behaviour.reads_conf_file_variable && !settings.text("NCCL_CONF_FILE").empty())
        paths.push_back(settings.text("NCCL_CONF_FILE"));
    else if (behaviour.home_from_environment && settings.find("HOME") != nullptr)
        paths.push_back(settings.text("HOME") + "/.nccl.conf");
    else if (!behaviour.home_from_environment && !files.account_home.empty())
        paths.push_back(files.account_home + "/.nccl.conf");
    add_once(paths, "/etc/nccl.conf");
    return paths;
}

void add_lines(Settings& settings, const std::string& path, const ConfFile& file, const ReleaseBehaviour& behaviour) {
    constexpr std::size_t longest_conf_value = 1023;
    for (const ConfLine& line : file.lines) {
        Setting setting{.name = line.name,
                        .value = line.value.substr(0, longest_conf_value),
                        .file = path,
                        .line = line.number,
                        .source = Origin::Kind::file};
        if (behaviour.strips_carriage_return && setting.value.ends_with('\r')) setting.value.pop_back();
        if (!settings.in_force.emplace(line.name, setting).second) settings.overruled.push_back(setting);
    }
}

} // namespace

std::string Setting::text() const { return sformat("{}={}", name, value); }

std::string Setting::origin() const {
    if (is_in_file()) return sformat("{}:{}", file, line);
    if (source != Origin::Kind::command) return "the environment";
    return place.empty() ? "the command" : place;
}

std::string Setting::describe() const { return sformat("{} (from {})", text(), origin()); }

const Setting* Settings::find(std::string_view name) const { return lookup(in_force, name); }

std::string Settings::text(std::string_view name) const {
    const Setting* setting = find(name);
    return setting != nullptr ? setting->value : "";
}

std::int64_t Settings::number(std::string_view name, std::int64_t fallback) const {
    const Setting* setting = find(name);
    return setting != nullptr ? setting->number.value_or(fallback) : fallback;
}

Settings read_settings(const Facts& facts, const ReleaseBehaviour& behaviour) {
    Settings settings;
    for (const auto& [name, value] : job_environment(facts)) {
        const bool in_command = facts.job.command_variables.contains(name);
        settings.in_force[name] = {
            .name = name, .value = value, .source = in_command ? Origin::Kind::command : Origin::Kind::environment};
        if (const std::string* place = lookup(reading_of(facts.job).places, name))
            settings.in_force[name].place = *place;
    }
    if (facts.config_files.known())
        settings.files = conf_paths(settings, *facts.config_files, behaviour);
    else
        settings.unread = Unknown{facts.config_files.reason()};
    for (const std::string& path : settings.files) {
        if (const ConfFile* file = lookup(facts.config_files->conf, path))
            add_lines(settings, path, *file, behaviour);
        else
            settings.unread = Unknown{path + " was not read"};
    }
    for (auto& [name, setting] : settings.in_force) setting.number = number_in(setting, behaviour);
    return settings;
}

} // namespace preflight
