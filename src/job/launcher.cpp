#include "job/launcher.h"

#include "job/script.h"
#include "job/unknown_programs.h"

namespace preflight {
namespace {

constexpr int longest_chain = 32;

/// Skips Python's own options, up to the file or the module.
void follow_interpreter(Launch& launch) {
    while (launch.at_option()) {
        const std::string word = launch.take();
        const std::size_t letter = word.starts_with("--") ? std::string::npos : word.find_first_of("mcWX");
        if (letter == std::string::npos) continue;
        if (letter + 1 < word.size()) launch.words[--launch.next] = word.substr(letter + 1);
        if (word[letter] == 'm') return follow_python(launch, true);
        if (word[letter] == 'c') return launch.weigh(Weight::tool);
        launch.take();
    }
    follow_python(launch, false);
}

enum class Language { python, shell, other_shell, none };

Language language_of(const std::string& head) {
    const bool is_utf16 = starts_with_any(head, {"\xff\xfe", "\xfe\xff", std::string_view("#\0!", 3)});
    if (is_utf16) return Language::shell; // which then refuses it
    if (!head.starts_with("#!"))
        return head.empty() || head.find('\0') != std::string::npos ||
                       head.starts_with("\x7f"
                                        "ELF")
                   ? Language::none
                   : Language::shell;
    const Strings lines = split(head.substr(2), "\n");
    const Strings named = mapped(words(split(lines.front(), "\r").front()), base_name);
    // pip and uv start Python through sh where its path is long.
    if (any(named, is_python_name) || (lines.size() > 1 && lines[1].starts_with("'''exec'"))) return Language::python;
    if (any(named, [](const std::string& name) { return is_one_of(name, {"sh", "bash", "dash"}); }))
        return Language::shell;
    const bool other = any(named, [](const std::string& name) {
        return is_one_of(name, {"zsh", "ksh", "csh", "tcsh", "fish", "uv"});
    });
    return other ? Language::other_shell : Language::none;
}

/// A program that no launcher's file knows.
void follow_program(Launch& launch, const std::string& name) {
    const std::string path = launch.find_executable(name);
    const std::string head = path.empty() ? "" : launch.surroundings->head_of(path);
    const Language language = language_of(head);
    if (language == Language::python || (path.empty() && name.ends_with(".py"))) {
        if (!has_text(name, "/")) return weigh_installed_command(launch, !path.empty());
        if (!path.empty()) launch.words[launch.next - 1] = path;
        --launch.next;
        return follow_python(launch, false);
    }
    if (language == Language::shell) {
        if (head.starts_with("#!") && has_text(head, "\n") && split(head, "\n").front().ends_with('\r')) {
            launch.weigh(Weight::hidden);
            return launch.refuse_file(
                path, path + " has CRLF line ends, so its first line names an interpreter that does not exist.");
        }
        return follow_script(launch, has_text(name, "/") ? name : path);
    }
    const bool is_script =
        any(Strings{".sh", ".bash", ".sbatch", ".slurm"}, [&](const std::string& end) { return name.ends_with(end); });
    if (language == Language::other_shell || (path.empty() && is_script)) {
        launch.weigh(Weight::python);
        if (path.empty() && launch.inside && launch.kind_of(name) == FileKind::other)
            return launch.lose(name + " is inside the container");
        return launch.lose(path.empty() ? name + " was not found" : path + " is not written for sh or bash");
    }
    if (path.empty() && !has_text(name, "/")) return weigh_installed_command(launch, false);
    launch.weigh(has_text(name, "/") ? Weight::own_program : Weight::tool);
    lose_launch_among_arguments(launch, launch.next);
}

} // namespace

std::vector<LauncherEntry::Hooks>& LauncherEntry::all() {
    static std::vector<Hooks> entries;
    return entries;
}

const LauncherEntry::Hooks* LauncherEntry::named(const std::string& name) {
    return first(all(), [&](const Hooks& hooks) {
        return any(words(hooks.names), [&](const std::string& own) {
            return own.ends_with('*') ? name.starts_with(own.substr(0, own.size() - 1)) && !name.ends_with(".sh")
                                      : own == name;
        });
    });
}

bool is_python_name(const std::string& path) {
    const std::string name = base_name(path);
    return name.starts_with("python") && name.find_first_not_of("0123456789.t", 6) == std::string::npos;
}

bool starts_a_job(const std::string& word) {
    return is_python_name(word) || LauncherEntry::named(base_name(word)) != nullptr;
}

void follow(Launch& launch) {
    if (launch.done()) return;
    const std::string name = launch.take();
    launch.program = name;
    launch.program_is_python = false;
    if (!is_known(base_name(name)) || ++launch.depth > longest_chain) {
        launch.weigh(Weight::hidden);
        return launch.lose(is_known(name) ? "commands are nested too deeply" : "the command's name is computed");
    }
    if (is_python_name(name)) return follow_interpreter(launch);
    if (const LauncherEntry::Hooks* hooks = LauncherEntry::named(base_name(name))) {
        hooks->read(launch);
        if (!launch.done()) launch.weigh(Weight::tool); // a verb that its reader does not follow
    } else if (is_chore(name)) {
        launch.take_rest();
    } else {
        follow_program(launch, name);
    }
}

void weigh_as_tasks(Launch& launch) {
    if (launch.weight != Weight::none)
        launch.weigh(launch.weight == Weight::tool ? Weight::own_program : Weight::tasks);
}

void follow_ranks(Launch& launch, const LauncherOptions& options) {
    launch.weigh(Weight::ranks);
    launch.has_master_address = launch.variable("MASTER_ADDR") != nullptr;
    launch.leave_to_launcher("RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE GROUP_RANK MASTER_ADDR MASTER_PORT");
    if (options.has("no-python")) return follow(launch);
    launch.program_is_python = true;
    follow_python(launch, options.has("module"));
}

} // namespace preflight
