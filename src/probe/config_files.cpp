// nccl.conf, and the XML files that it or the environment names.
#include <pwd.h>
#include <unistd.h>

#include "base/lists.h"
#include "job/secrets.h"
#include "nccl/variables.h"
#include "os/children.h"
#include "os/files.h"
#include "probe/plugin_files.h"
#include "probe/probes.h"
#include "probe/xml_files.h"

namespace preflight {
namespace {

/// Whether a line names a variable that a snapshot may record, even with a mistake such as `export`.
bool is_recorded_line(const std::string& name) {
    const Strings parts = words(name, " \t\xef\xbb\xbf");
    return !parts.empty() && parts.size() <= 3 && !parts.front().starts_with('#') && is_recorded_variable(parts.back());
}

/// Throws Unknown for a file that NCCL may read though we could not.
ConfFile read_conf_file(const std::string& path) {
    note_step(path);
    errno = 0;
    const Fact<std::string> text = read_file(path);
    if (text.known()) return parse_conf_file(*text);
    if (contains(std::array{ENOENT, ENOTDIR, EACCES, EISDIR, ELOOP, ENAMETOOLONG}, errno))
        return {.error = text.reason()};
    throw Unknown{sformat("{}: {}", path, text.reason())};
}

ConfigFiles read_conf_files(const Environment& environment) {
    ConfigFiles files;
    Strings paths = {"/etc/nccl.conf"};
    note_step("this user's passwd entry");
    if (const passwd* account = getpwuid(getuid())) {
        files.account_home = account->pw_dir;
        paths.push_back(files.account_home + "/.nccl.conf");
    }
    if (const std::string* home = lookup(environment, "HOME")) add_once(paths, *home + "/.nccl.conf");
    if (const std::string* named = lookup(environment, "NCCL_CONF_FILE")) add_once(paths, *named);
    for (const std::string& path : paths) files.conf[path] = read_conf_file(path);
    return files;
}

Strings values_in(const std::string& name, const Environment& environment, const ConfigFiles& files) {
    Strings values;
    if (const std::string* value = lookup(environment, name)) values.push_back(*value);
    for (const auto& [path, file] : files.conf)
        for (const ConfLine& line : file.lines) {
            if (line.name != name) continue;
            add_once(values, line.value);
            if (line.value.ends_with('\r')) add_once(values, line.value.substr(0, line.value.size() - 1));
        }
    return values;
}

} // namespace

ConfFile parse_conf_file(const std::string& text) {
    ConfFile file;
    int number = 0;
    for (std::string line : split(text, "\n")) {
        ++number;
        line.resize(std::min(line.size(), line.find('\0')));
        const std::size_t equals = line.find('=');
        if (equals != std::string::npos && is_recorded_line(line.substr(0, equals)))
            file.lines.push_back({number, line.substr(0, equals), without_credentials(line.substr(equals + 1))});
    }
    return file;
}

Strings possible_values(const std::string& name, const Environment& environment) {
    return values_in(name, environment, attempt([&] { return read_conf_files(environment); }).value_or({}));
}

ConfigFiles probe_config_files(const Environment& environment) {
    ConfigFiles files = read_conf_files(environment);
    for (const char* name : {"NCCL_TOPO_FILE", "NCCL_GRAPH_FILE"})
        for (const std::string& path : values_in(name, environment, files)) files.xml[path] = read_xml_file(path);
    files.xml[default_topology_file] = read_xml_file(default_topology_file);
    std::map<std::string, PluginFile> plugin_files;
    for (const char* name : {"NCCL_TUNER_CONFIG_PATH", "NCCL_TUNER_CONFIG_FILE", policy_variable})
        for (const std::string& path : values_in(name, environment, files)) plugin_files[path] = read_plugin_file(path);
    files.plugin_files = plugin_files;
    return files;
}

} // namespace preflight
