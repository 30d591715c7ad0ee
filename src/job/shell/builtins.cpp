// The shell's own commands, and the everyday programs that launch nothing.
#include <span>

#include "job/launcher.h"
#include "job/python_environments.h"
#include "job/shell/shell.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

bool is_flag(const std::string& word) { return word.starts_with('-'); }

Strings operands_of(const Strings& arguments) {
    return filtered(arguments, [](const std::string& word) { return !is_flag(word); });
}

bool is_among(const std::string& name, std::string_view list) {
    return has_text(sformat(" {} ", list), sformat(" {} ", name));
}

constexpr std::string_view harmless_builtins = "trap wait shopt alias unalias hash umask disown sleep";
constexpr std::string_view readers =
    "awk cat cut date df du echo expr find free getent grep head hostname ibstat ibv_devinfo id ifconfig ip jq kill "
    "ldd "
    "ls lscpu md5sum nproc nvcc nvidia-smi pgrep ping pkill printenv printf ps scontrol sed seq shuf sinfo sort squeue "
    "ss chmod envsubst mktemp stat tail tr type uname uniq wc whoami bc";
/// Some change only the paths that they name, and of the others it is not known what they change.
constexpr std::string_view path_writers = "mkdir rm tee touch";
constexpr std::string_view writers = "cp curl git ln mv pip pip3 rsync tar unzip wget";

bool installs_packages(const std::string& name, const Strings& arguments) {
    const bool is_installer =
        is_among(name, "pip pip3 uv conda mamba micromamba") || (is_python_name(name) && contains(arguments, "pip"));
    return is_installer && !contains(arguments, "run") &&
           (contains(arguments, "install") || contains(arguments, "sync"));
}

/// These define `module` or `spack`, and may load a site's usual modules.
bool sets_up_modules(const std::string& path) {
    return path == "/etc/profile" || any(words("/profile.d/modules.sh /profile.d/lmod.sh /profile.d/z00_lmod.sh "
                                               "/init/bash /init/sh /spack/setup-env.sh"),
                                         [&](const std::string& end) { return path.ends_with(end); });
}

} // namespace

bool Shell::run_builtin(const std::string& name, const Strings& arguments, const Syntax& command) {
    const Strings operands = operands_of(arguments);
    const std::string verb = operands.empty() ? "" : operands.front();
    if (is_one_of(name, {"true", ":", "false"})) {
        state_.status = name != "false";
    } else if (is_one_of(name, {"[", "test"})) {
        const Strings test(arguments.begin(), arguments.end() - (name == "[" && !arguments.empty() ? 1 : 0));
        state_.status = here().guessed_words.empty() ? evaluate_test(test, false, here()) : std::nullopt;
    } else if (is_one_of(name, {"exit", "return"})) {
        state_.flow = name == "exit" ? Flow::exits : Flow::returns;
        if (!verb.empty()) state_.status = is_known(verb) ? Truth(verb == "0") : std::nullopt;
    } else if (is_one_of(name, {"break", "continue"})) {
        state_.flow = name == "break" ? Flow::leaves_loop : Flow::next_round;
    } else if (name == "set") {
        set_options(arguments);
    } else if (name == "shift") {
        Strings& rest = state_.arguments;
        const std::int64_t count = parse_integer(verb).value_or(1);
        state_.status = count <= std::ssize(rest);
        for (std::int64_t i = 0; i < count && *state_.status && rest.front() != unknown_part; ++i)
            rest.erase(rest.begin());
    } else if (name == "unset") {
        if (!all(operands, is_known)) here().pass_over("unset", Reach::anything);
        for (const std::string& operand : filtered(operands, is_variable_name))
            if (!contains(arguments, "-f")) here().unset(operand);
    } else if (is_one_of(name, {"cd", "pushd", "popd"})) {
        if (name == "pushd") folder_stack_.push_back(here().folder);
        change_folder(name != "popd" ? arguments
                                     : Strings{folder_stack_.empty() ? unknown_part : folder_stack_.back()});
        if (name == "popd" && !folder_stack_.empty()) folder_stack_.pop_back();
    } else if (is_one_of(name, {"source", "."})) {
        source(arguments);
    } else if (name == "eval") {
        evaluate(join(arguments, " "), command);
    } else if (is_one_of(name, {"exec", "builtin"}) ||
               (name == "command" && !any(arguments, [](const auto& word) { return lower(word) == "-v"; }))) {
        const auto start = std::find_if_not(arguments.begin(), arguments.end(), is_flag);
        if (start == arguments.end() || start->starts_with('{')) return true; // as in exec {descriptor}>file
        if (++nesting_ > deepest) throw TooLong{};
        const auto function = functions_.extract(*start);
        dispatch({start, arguments.end()}, command);
        if (function) functions_[function.key()] = function.mapped();
        --nesting_;
        if (name == "exec") state_.flow = Flow::exits;
    } else if (name == "time" && !arguments.empty() && functions_.contains(arguments.front())) {
        dispatch(arguments, command);
    } else if (name == "read" && read_input(arguments, command)) {
        return true;
    } else if (name == "let") {
        for (const std::string& expression : arguments) number_of(expression);
        state_.status.reset();
    } else if (name == "getopts" &&
               !any(state_.arguments, [](const auto& word) { return is_flag(word) || !is_known(word); })) {
        store("OPTIND", {"1"});
        state_.status = false;
    } else if (is_one_of(name, {"read", "mapfile", "readarray", "getopts"}) ||
               (name == "printf" && contains(arguments, "-v"))) {
        for (const std::string& operand : filtered(operands, is_variable_name)) store(operand, {unknown_part});
        for (const char* own : {"OPTARG", "OPTIND", "REPLY"}) store(own, {unknown_part});
        if (name == "getopts") state_.arguments = {unknown_part};
        state_.status.reset();
    } else if (name == "ulimit") {
        change_limit(arguments);
    } else if (is_one_of(name, {"module", "ml", "spack"})) {
        if (!is_one_of(verb, {"", "list", "avail", "show", "spider", "use", "find"}))
            here().pass_over(name, Reach::software);
    } else if (is_one_of(name, {"conda", "mamba", "micromamba"}) && verb == "activate") {
        activate_conda(operands.size() > 1 ? operands[1] : "base");
    } else if (is_one_of(name, {"deactivate", "workon"}) ||
               (is_one_of(name, {"conda", "mamba", "micromamba", "pyenv"}) &&
                is_one_of(verb, {"deactivate", "activate", "shell"}))) {
        here().pass_over(name, Reach::python);
    } else if (installs_packages(base_name(name), arguments)) {
        here().pass_over("an installation of packages", Reach::python);
        here().files_may_change = true;
    } else {
        return is_among(name, harmless_builtins);
    }
    return true;
}

bool Shell::run_utility(const std::string& name, const Strings& arguments, const Syntax& command) {
    const Strings operands = operands_of(arguments);
    const std::string path = operands.size() == 1 ? operands.front() : unknown_part;
    const auto print = [&](const std::string& line) {
        state_.output += line + "\n";
        spend(state_.output.size() / 4096);
    };
    if (name == "echo" && operands.size() == arguments.size()) {
        print(join(arguments, " "));
    } else if (name == "cat" && arguments.empty()) {
        const std::optional<std::string> input = input_of(command);
        state_.output += input.value_or(unknown_part);
        state_.status = input ? Truth(true) : std::nullopt;
        spend(state_.output.size() / 4096);
    } else if (const std::optional<std::string> result = calculated(name, arguments)) {
        print(*result);
        state_.status = name == "seq" || *result != "0";
    } else if (name == "pwd" && arguments.empty()) {
        print(here().folder);
    } else if (is_one_of(name, {"dirname", "basename"}) && is_known(path) && !path.ends_with('/')) {
        print(name == "basename" ? base_name(path) : has_text(path, "/") ? parent_path(path) : ".");
    } else if ((name == "realpath" || (name == "readlink" && contains(arguments, "-f"))) &&
               (here().has_file(path) || here().kind_of(path) == FileKind::folder)) {
        print(here().surroundings->resolved(here().absolute(path)));
    } else if (name == "hostname" && arguments.empty()) {
        print(here().stages.empty() ? here().surroundings->host : unknown_part);
    } else if (is_one_of(name, {"which", "command"})) {
        const std::string found = here().find_executable(path);
        print(found.empty() ? sformat("{}/{}", unknown_part, path) : found);
        if (found.empty()) state_.status.reset();
    } else if (is_among(name, readers) || is_among(name, writers) || is_among(name, path_writers) ||
               is_one_of(name, {"pwd", "dirname", "basename", "realpath", "readlink"})) {
        if (is_among(name, writers)) here().files_may_change = true;
        const bool replaces =
            is_one_of(name, {"cp", "mv", "ln"}) ||
            (name == "sed" && any(arguments, [](const auto& word) { return word.starts_with("-i"); }));
        if (replaces && !operands.empty()) here().note_written(operands.back());
        for (const std::string& operand : is_among(name, path_writers) ? operands : Strings())
            here().note_written(operand);
        spend(here().written.size() / 16);
        print(unknown_part);
        if (name != "mkdir" && name != "echo") state_.status.reset();
    } else {
        return false;
    }
    return true;
}

void Shell::declare(const std::string& builtin, const Syntax& command, std::size_t from) {
    std::string flags;
    const auto declare_one = [&](const std::string& name, const Step& give_value) {
        const bool is_local =
            !hidden_by_locals_.empty() && builtin != "export" && builtin != "readonly" && !has_text(flags, "g");
        const JobVariable* old = lookup(here().variables, name);
        if (is_local)
            hidden_by_locals_.back().try_emplace(name, old != nullptr ? *old : JobVariable{.exported = Exported::no});
        if (give_value)
            give_value();
        else if (is_local)
            here().unset(name);
        if (flags.find_first_of("Ailu") != std::string::npos && !parse_integer(here().text_of(name)))
            store(name, {unknown_part});
        if (builtin != "export" && has_text(flags, "n")) { // what is assigned through a reference is not followed
            if (const std::string target = here().text_of(name); is_variable_name(target))
                store(target, {unknown_part});
            store(name, {unknown_part});
        }
        if (builtin != "export" && !has_text(flags, "x")) return;
        JobVariable& variable = here().variables[name];
        variable.exported = has_text(flags, "n") ? Exported::no : Exported::yes;
        if (variable.exported == Exported::no) variable.place = here().place;
    };
    for (const Syntax& word : std::span(command.parts).subspan(from)) {
        if (word.kind == Kind::word && builtin == "export" && flags == "-f") export_functions(fields_of(word));
        if (word.kind != Kind::word || flags.find_first_of("fFp") != std::string::npos) continue;
        if (word.parts.front().kind == Kind::assignee) {
            declare_one(split(word.text, "+=[").front(), [&] { assign(word); });
            continue;
        }
        guessed_ = false;
        for (const std::string& field : fields_of(word)) {
            const std::string name = split(field, "=").front();
            if (is_flag(field))
                flags += field;
            else if (!is_known(name))
                here().pass_over(builtin, Reach::anything);
            else if (is_variable_name(name))
                declare_one(
                    name, name == field ? Step() : [&] { store(name, {field.substr(name.size() + 1)}); });
        }
    }
    state_.status = true;
}

/// As bash does it: each becomes a variable, from which the next shell defines it.
void Shell::export_functions(const Strings& names) {
    for (const std::string& name : names) {
        const Function* function = lookup(functions_, name);
        if (function == nullptr) continue;
        spend(function->body->text.size() / 64);
        here().variables[sformat("{}{}", exported_function, name)] = {
            .items = {sformat("{}() {}", name, function->body->text)}};
    }
}

void Shell::set_options(const Strings& arguments) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "--" || !starts_with_any(*word, {"-", "+"})) {
            state_.arguments.assign(word + (*word == "--" ? 1 : 0), arguments.end());
            return;
        }
        const bool on = is_flag(*word);
        const std::string& letters = *word;
        const std::string named = has_text(letters, "o") && word + 1 != arguments.end() ? *++word : "";
        if (has_text(letters, "a") || named == "allexport") state_.exports_all = on ? Exported::yes : Exported::no;
        if (has_text(letters, "u") || named == "nounset") state_.refuses_unset = on;
    }
}

void Shell::change_folder(const Strings& arguments) {
    const Strings operands = operands_of(arguments);
    const std::string target = contains(arguments, "-") ? unknown_part
                               : operands.empty()       ? here().text_of("HOME")
                                                        : operands.front();
    if (here().kind_of(target) == FileKind::folder)
        here().folder =
            has_text(target, "..") ? here().surroundings->resolved(here().absolute(target)) : here().absolute(target);
    else if (here().kind_of(target) == FileKind::other || here().files_may_change)
        here().folder = here().absolute(target);
    else
        state_.status = false;
}

void Shell::source(const Strings& arguments) {
    if (arguments.empty()) return;
    const std::string& path = arguments.front();
    const std::string name = base_name(path);
    if (is_one_of(name, {"conda.sh", "mamba.sh", "micromamba.sh"})) return; // they only define functions
    if (sets_up_modules(path)) return here().pass_over("source", Reach::software);
    const std::string prefix = parent_path(parent_path(here().absolute(path)));
    const bool activates = name == "activate";
    if (activates && (path == name || arguments.size() > 1) && !here().has_file(prefix + "/pyvenv.cfg"))
        return activate_conda(arguments.size() > 1 ? arguments[1] : "base", path == name ? "" : prefix);
    if (activates && here().kind_of(prefix + "/conda-meta") == FileKind::folder) return activate_conda(prefix);
    const std::optional<std::string> text = here().read_if_there(path);
    if (!text) {
        here().pass_over("source", activates ? Reach::python : Reach::anything);
        return offer_unknown(Weight::tool, "it reads a file that could not be read beforehand");
    }

    const JobVariable search_path = here().variables["PATH"];
    const std::string place = here().place;
    const Strings outer_arguments = state_.arguments;
    const std::size_t escapes = escaped_.size();
    if (arguments.size() > 1) state_.arguments.assign(arguments.begin() + 1, arguments.end());
    run_text(*text, path);
    rejoin(Flow::returns, escapes);
    if (arguments.size() > 1) state_.arguments = outer_arguments;
    if (state_.flow != Flow::onward) return;
    here().place = place;
    state_.status = true;
    if (!activates) return;
    // The real one asks uname before it sets these.
    here().variables["PATH"] = search_path;
    enter_venv(here(), prefix);
}

void Shell::evaluate(const std::string& text, const Syntax& command) {
    if (!trim(text).starts_with(unknown_part)) return run_text(text, "");
    const std::string_view line = command.text;
    if (has_text(line, "hook") && (has_text(line, "conda") || has_text(line, "mamba"))) return; // it defines functions
    here().pass_over("eval", Reach::anything);
    const std::size_t end = line.find("eval") + std::string_view("eval").size();
    offer_unknown(Weight::python, "eval runs a program's output",
                  has_text(line, "eval") ? sformat("{} ncclpreflight --{}", line.substr(0, end), line.substr(end))
                                         : "");
}

void Shell::activate_conda(const std::string& name, const std::string& root) {
    if (!enter_conda_environment(here(), name, root))
        here().pass_over("a conda environment that was not found", Reach::software);
}

void Shell::change_limit(const Strings& arguments) {
    const std::map<char, Resource> resources = {{'v', Resource::address_space},
                                                {'l', Resource::memlock},
                                                {'n', Resource::open_files},
                                                {'u', Resource::processes},
                                                {'s', Resource::stack}};
    std::string flags;
    state_.output += unknown_part;
    state_.status.reset();
    for (const std::string& word : arguments) {
        if (is_flag(word)) flags += word;
        const std::size_t letter = flags.find_last_not_of("SH-");
        const Resource* resource = letter != std::string::npos ? lookup(resources, flags[letter]) : nullptr;
        if (is_flag(word) || resource == nullptr || (has_text(flags, "H") && !has_text(flags, "S"))) continue;
        const std::uint64_t unit = *resource == Resource::open_files || *resource == Resource::processes ? 1 : 1024;
        LimitChange change{.resource = *resource, .also_hard = has_text(flags, "H") || !has_text(flags, "S")};
        if (word == "unlimited") change.soft = unlimited;
        if (const auto number = parse_integer(word)) change.soft = static_cast<std::uint64_t>(*number) * unit;
        here().limits.push_back(change);
        spend(here().limits.size() / 16);
    }
}

} // namespace preflight
