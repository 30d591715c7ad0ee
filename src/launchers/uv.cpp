#include "job/launcher.h"
#include "job/python_environments.h"
#include "nccl/variables.h"

namespace preflight::launcher_uv {

constexpr Grammar grammar{
    .valued =
        "extra no-extra group no-group only-group no-editable-package env-file with with-editable "
        "with-requirements package python-platform index default-index index-url extra-index-url find-links "
        "index-strategy keyring-provider upgrade-package upgrade-group resolution prerelease prerelease-package "
        "fork-strategy exclude-newer exclude-newer-package no-sources-package reinstall-package link-mode "
        "config-setting config-settings-package no-build-isolation-package no-build-package no-binary-package "
        "cache-dir refresh-package python color allow-insecure-host directory project config-file python-preference",
    .aliases = "m=module w=with i=index-url f=find-links P=upgrade-package C=config-setting p=python s=script"};

/// The nearest folder, from this one up, that passes; empty if none does.
std::string nearest_folder(std::string folder, const std::function<bool(const std::string&)>& test) {
    for (; folder.starts_with('/'); folder = folder == "/" ? "" : parent_path(folder))
        if (test(folder)) return folder;
    return "";
}

/// Empty if uv takes whatever Python it finds.
std::string environment_of(const Launch& launch, const LauncherOptions& options) {
    const std::string start = launch.absolute(options.text("project", launch.text_of("UV_PROJECT", ".")));
    const auto settings = [&](const std::string& folder) {
        return launch.read_if_there(folder + "/pyproject.toml").value_or("");
    };
    const std::string project =
        nearest_folder(start, [&](const std::string& folder) { return launch.has_file(folder + "/pyproject.toml"); });
    std::string active = launch.text_of("VIRTUAL_ENV");
    const bool is_project =
        !project.empty() && !options.has("no-project") &&
        (has_text(settings(project), "[project") || has_text(settings(project), "[tool.uv.workspace]") ||
         has_text(settings(project), "[dependency-groups]"));
    if (!active.empty() && (!is_project || options.has("active"))) return active;
    if (!is_project) {
        const std::string holder = nearest_folder(launch.folder, [&](const std::string& folder) {
            return launch.kind_of(folder + "/.venv") == FileKind::folder;
        });
        return holder.empty() ? "" : holder + "/.venv";
    }
    const std::string workspace = nearest_folder(
        project, [&](const std::string& folder) { return has_text(settings(folder), "[tool.uv.workspace]"); });
    const std::string name = launch.text_of("UV_PROJECT_ENVIRONMENT", ".venv");
    return name.starts_with('/') ? name : sformat("{}/{}", workspace.empty() ? project : workspace, name);
}

/// The environment wins over every file, and a later file over an earlier one.
void read_variable_files(Launch& launch, Strings paths) {
    std::reverse(paths.begin(), paths.end());
    for (const std::string& path : paths) {
        int number = 0;
        for (const std::string& raw : split(launch.read_needed(path, "uv").value_or(""), "\n")) {
            std::string line =
                trim(++number == 1 && raw.starts_with(byte_order_mark) ? raw.substr(byte_order_mark.size()) : raw);
            if (line.starts_with("export ")) line = trim(line.substr(line.find(' ')));
            const std::size_t equals = line.find('=');
            const std::string name = trim(line.substr(0, equals));
            if (equals == std::string::npos || !is_variable_name(name) || launch.variable(name) != nullptr) continue;
            std::string value = trim(line.substr(equals + 1));
            const bool expands = !value.starts_with('\'') && value.find_first_of("$\\") != std::string::npos;
            if (starts_with_any(value, {"'", "\""}))
                value = split(value, value.substr(0, 1))[1];
            else
                value = trim(value.substr(0, value.find(" #")));
            launch.set(name, expands ? unknown_part : value, sformat("{}:{}", launch.absolute(path), number));
        }
    }
}

void read(Launch& launch) {
    LauncherOptions options = read_launcher_options(launch, grammar);
    if (launch.take() != "run") return;
    append(options.given, read_launcher_options(launch, grammar).given);
    if (options.has("directory")) launch.folder = launch.absolute(options.text("directory"));
    if (!options.has("no-env-file"))
        read_variable_files(launch,
                            options.has("env-file") ? options.every("env-file") : words(launch.text_of("UV_ENV_FILE")));

    const std::string prefix = environment_of(launch, options);
    if (!prefix.empty()) enter_venv(launch, prefix);
    const bool is_file = launch.peek().ends_with(".py") || options.has("script");
    const bool has_own_packages = is_file && has_text(launch.read_if_there(launch.peek()).value_or(""), "# /// script");
    const bool adds_packages = options.has("with") || options.has("with-editable") || options.has("with-requirements");
    if (has_own_packages || adds_packages || options.has("isolated") || !is_known(launch.folder) ||
        (!prefix.empty() && launch.kind_of(prefix + "/bin") != FileKind::folder))
        launch.pass_over("the packages that uv will install first", Reach::python);
    if (!is_file && !options.has("module")) return follow(launch);
    launch.program = "python";
    follow_python(launch, options.has("module"));
}

const LauncherEntry entry({.names = "uv", .read = read});

} // namespace preflight::launcher_uv
