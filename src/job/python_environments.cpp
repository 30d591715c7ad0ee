#include "job/python_environments.h"

#include "base/config.h"
#include "base/error.h"
#include "base/lists.h"

namespace preflight {
namespace {

Strings conda_roots(const Process& process, const std::string& given) {
    Strings roots = {given, process.text_of("MAMBA_ROOT_PREFIX")};
    for (const std::string& program :
         {process.text_of("CONDA_EXE"), process.find_executable("conda"), process.find_executable("mamba")})
        if (program.starts_with('/') && process.has_file(program))
            roots.push_back(parent_path(parent_path(process.surroundings->resolved(program))));
    for (const char* folder : {".conda", "miniconda3", "anaconda3", "miniforge3", "micromamba", ".local/share/mamba"})
        roots.push_back(sformat("{}/{}", process.text_of("HOME"), folder));
    roots.emplace_back("/opt/conda");
    std::erase(roots, "");
    return roots;
}

std::string conda_prefix(const Process& process, const std::string& name, const std::string& root) {
    Strings prefixes;
    if (has_text(name, "/")) {
        prefixes = {process.absolute(name)};
    } else {
        for (const std::string& folder :
             words(process.text_of("CONDA_ENVS_PATH") + ":" + process.text_of("CONDA_ENVS_DIRS"), ":"))
            prefixes.push_back(sformat("{}/{}", folder, name));
        for (const std::string& each : conda_roots(process, root))
            prefixes.push_back(name == "base" ? each : sformat("{}/envs/{}", each, name));
    }
    const std::string* found = first(
        prefixes, [&](const std::string& prefix) { return process.kind_of(prefix + "/bin") == FileKind::folder; });
    return found != nullptr ? process.absolute(*found) : "";
}

/// From `conda env config vars set`.
void set_stored_variables(Process& process, const std::string& prefix) {
    constexpr std::string_view table = "env_vars.";
    const std::string path = prefix + "/conda-meta/state";
    const std::optional<std::string> text = process.read_if_there(path);
    if (!text) return;
    try {
        for (const auto& [key, value] : parse_config(*text, path + ".json"))
            if (key.starts_with(table) && value.text != "***unset***")
                process.set(key.substr(table.size()), value.text, path);
    } catch (const InputError&) {
        process.pass_over("the variables in " + path, Reach::software);
    }
}

} // namespace

void enter_venv(Process& process, const std::string& prefix) {
    process.set("VIRTUAL_ENV", process.absolute(prefix));
    process.put_first_on_path(process.absolute(prefix + "/bin"));
}

bool enter_conda_environment(Process& process, const std::string& name, const std::string& root) {
    const std::string prefix = conda_prefix(process, name, root);
    if (prefix.empty()) return false;
    set_stored_variables(process, prefix);
    if (process.kind_of(prefix + "/etc/conda/activate.d") == FileKind::folder)
        process.pass_over(sformat("the scripts in {}/etc/conda/activate.d", prefix), Reach::software);
    process.set("CONDA_PREFIX", prefix);
    process.put_first_on_path(prefix + "/bin");
    return true;
}

} // namespace preflight
