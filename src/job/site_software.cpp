#include "job/site_software.h"

#include "job/launcher.h"
#include "job/python_environments.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

bool is_conda(const std::string& name) { return is_one_of(name, {"conda", "mamba", "micromamba"}); }

bool installs_packages(const std::string& name, const Strings& line) {
    const bool is_installer =
        is_one_of(name, {"pip", "pip3", "uv"}) || is_conda(name) || (is_python_name(name) && contains(line, "pip"));
    return is_installer && !contains(line, "run") && (contains(line, "install") || contains(line, "sync"));
}

/// These define `module` or `spack`, and may load a site's usual modules.
bool sets_up_modules(const std::string& path) {
    return path == "/etc/profile" || any(words("/profile.d/modules.sh /profile.d/lmod.sh /profile.d/z00_lmod.sh "
                                               "/init/bash /init/sh /spack/setup-env.sh"),
                                         [&](const std::string& end) { return path.ends_with(end); });
}

void activate_conda(Process& shell, const std::string& name, const std::string& root = "") {
    if (!enter_conda_environment(shell, name, root))
        shell.pass_over("a conda environment that was not found", Reach::software);
}

/// The kind of variable that a module sets.
bool names_a_folder(const std::string& name) {
    return any(Strings{"HOME", "ROOT", "PATH", "DIR", "PREFIX"},
               [&](const std::string& part) { return has_text(name, part); });
}

} // namespace

bool is_software_function(const std::string& name) {
    return is_one_of(name, {"module", "ml", "spack"}) || is_conda(name);
}

std::optional<std::string> choose_software(Process& shell, const Strings& line) {
    const std::string& name = line.front();
    const Strings operands = filtered(line, [](const std::string& word) { return !word.starts_with('-'); });
    const std::string verb = operands.size() > 1 ? operands[1] : "";
    if (is_one_of(name, {"module", "ml", "spack"})) {
        if (!is_one_of(verb, {"", "list", "avail", "show", "spider", "use", "find", "location"}))
            shell.pass_over(name, Reach::software);
        return unknown_part;
    }
    if ((is_conda(base_name(name)) || !is_known(name)) && verb.starts_with("shell") && contains(line, "hook"))
        return ""; // what it prints only defines functions
    if (is_conda(name) && verb == "activate") {
        activate_conda(shell, operands.size() > 2 ? operands[2] : "base");
        return "";
    }
    if (is_one_of(name, {"deactivate", "workon"}) ||
        ((is_conda(name) || name == "pyenv") && is_one_of(verb, {"deactivate", "activate", "shell"}))) {
        shell.pass_over(name, Reach::python);
        return "";
    }
    if (!installs_packages(base_name(name), line)) return std::nullopt;
    shell.pass_over("an installation of packages", Reach::python);
    shell.files.may_be_any = true;
    return unknown_part;
}

bool source_software(Process& shell, const Strings& arguments, const std::function<bool()>& follow_file) {
    const std::string& path = arguments.front();
    const std::string name = base_name(path);
    if (is_one_of(name, {"conda.sh", "mamba.sh", "micromamba.sh"})) return true; // they only define functions
    if (sets_up_modules(path)) {
        shell.pass_over("source", Reach::software);
        return true;
    }
    if (name != "activate") {
        if (follow_file()) return true;
        shell.pass_over("source", Reach::anything);
        return false;
    }
    const std::string prefix = parent_path(parent_path(shell.absolute(path)));
    const ShellVariable search_path = shell.variables.get("PATH");
    if ((path == name || arguments.size() > 1) && !shell.has_file(prefix + "/pyvenv.cfg")) {
        activate_conda(shell, arguments.size() > 1 ? arguments[1] : "base", path == name ? "" : prefix);
    } else if (shell.kind_of(prefix + "/conda-meta") == FileKind::folder) {
        activate_conda(shell, prefix);
    } else if (follow_file()) {
        shell.variables.put("PATH", search_path); // the file asks uname before it sets this
        enter_venv(shell, prefix);
    } else {
        shell.pass_over("source", Reach::python);
        return false;
    }
    return true;
}

bool is_exposed_to(const std::string& name, Reach reach) {
    if (name.starts_with("SLURM_")) return false;
    if (name == "CUDA_VISIBLE_DEVICES") return reach == Reach::anything; // a module adds no GPUs
    return reach == Reach::anything || (is_recorded_variable(name) && variable_named(name).reader != Reader::launcher);
}

bool may_have_been_set(const Process& shell, const std::string& name) {
    if (shell.doubts.limits || shell.inside) return is_exposed_to(name, Reach::anything);
    return shell.doubts.variables && is_exposed_to(name, names_a_folder(name) ? Reach::anything : Reach::software);
}

} // namespace preflight
