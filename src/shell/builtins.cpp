// The shell's own commands. All of bash's are in the table, so that none is taken for a program that changes nothing.
#include "shell/builtins.h"

#include "base/lists.h"
#include "nccl/variables.h"
#include "shell/assignment.h"
#include "shell/conditions.h"
#include "shell/input.h"

namespace preflight {
namespace {

bool is_flag(const std::string& word) { return word.starts_with('-'); }

/// The first argument as a number, or `usual` if there is none.
ShellNumber count_in(const Call& call, std::int64_t usual) {
    return call.arguments.empty() ? usual : parse_integer(call.arguments.front());
}

void succeed(Shell&, const Call&) {}

void fail(Shell& shell, const Call&) { shell.state.status = false; }

void only_print(Shell& shell, const Call&) {
    shell.state.status.reset();
    shell.print(unknown_part);
}

void refuse_to_follow(Shell& shell, const Call& call) { shell.give_up(call.name); }

void run_test(Shell& shell, const Call& call) {
    Strings test = call.arguments;
    if (contains(test, "==")) shell.needs_bash("==");
    if (call.name == "[") {
        const bool is_closed = !test.empty() && test.back() == "]";
        if (!is_closed) return all(test, is_known) ? fail(shell, call) : shell.state.status.reset();
        test.pop_back();
    }
    shell.state.status = call.guessed_words.empty() ? evaluate_test(shell.state, test) : std::nullopt;
}

void run_exit(Shell& shell, const Call& call) {
    if (call.name == "return" && shell.returnable == 0 && !shell.script.is_dash) return fail(shell, call);
    shell.state.flow = call.name == "return" && shell.returnable > 0 ? Flow::returns : Flow::exits;
    if (call.arguments.empty()) return;
    const ShellNumber status = count_in(call, 0);
    shell.state.status = status ? Truth(*status % 256 == 0) : std::nullopt;
}

void run_break(Shell& shell, const Call& call) {
    if (shell.loops == 0) return;
    const ShellNumber count = count_in(call, 1);
    if (!(count > 0)) return shell.give_up(call.name + " with this count");
    shell.state.flow = call.name == "break" ? Flow::leaves_loop : Flow::next_round;
    shell.state.loops_to_leave = static_cast<int>(std::min<std::int64_t>(*count, shell.loops)) - 1;
}

void run_shift(Shell& shell, const Call& call) {
    Strings& rest = shell.state.arguments;
    const ShellNumber count = count_in(call, 1);
    const auto counted_words = std::find_if_not(rest.begin(), rest.end(), is_one_word) - rest.begin();
    if (count >= 0 && count <= counted_words) {
        rest.erase(rest.begin(), rest.begin() + *count);
    } else if (count && counted_words == std::ssize(rest)) {
        fail(shell, call);
    } else {
        rest = {unknown_words};
        shell.state.status.reset();
    }
}

/// The options that are modelled where they act, and those that change no value.
constexpr std::string_view followed_options =
    "allexport braceexpand dotglob expand_aliases failglob globstar nocaseglob nocasematch noglob nounset nullglob "
    "autocd cdspell checkhash checkjobs checkwinsize cmdhist direxpand dirspell emacs errexit errtrace execfail "
    "extglob functrace hashall histappend histexpand history histverify huponexit ignoreeof inherit_errexit lithist "
    "monitor noclobber notify pipefail progcomp shift_verbose verbose vi xtrace";

void set_option(Shell& shell, const std::string& name, bool is_on) {
    if (contains(words(followed_options), name))
        shell.state.options[name] = is_on;
    else if (is_on || !is_one_of(name, {"posix", "lastpipe", "xpg_echo", "keyword", "physical"})) // off as it is
        shell.give_up(is_variable_name(name) ? "the shell's option " + name : "this option of the shell");
}

void run_set(Shell& shell, const Call& call) {
    static const std::map<char, std::string> names = {
        {'a', "allexport"}, {'b', "notify"},     {'e', "errexit"},     {'f', "noglob"},
        {'h', "hashall"},   {'k', "keyword"},    {'m', "monitor"},     {'u', "nounset"},
        {'v', "verbose"},   {'x', "xtrace"},     {'B', "braceexpand"}, {'C', "noclobber"},
        {'E', "errtrace"},  {'H', "histexpand"}, {'P', "physical"},    {'T', "functrace"}};
    const Strings& arguments = call.arguments;
    if (arguments.empty()) return only_print(shell, call);
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "-" && word + 1 == arguments.end()) return;
        if (*word == "--" || *word == "-" || !starts_with_any(*word, {"-", "+"})) {
            shell.state.arguments.assign(word + (is_flag(*word) ? 1 : 0), arguments.end());
            return;
        }
        const bool is_on = is_flag(*word);
        if (word->ends_with('\r')) return fail(shell, call); // the file's line ends have their own objection
        for (const char letter : word->substr(1)) {
            if (letter != 'o' && letter != 'O')
                set_option(shell, names.contains(letter) ? names.at(letter) : "", is_on);
            else if (word + 1 != arguments.end())
                set_option(shell, trim(*++word), is_on);
            else
                only_print(shell, call);
        }
    }
}

void run_shopt(Shell& shell, const Call& call) {
    const std::string letters = join(filtered(call.arguments, is_flag), "");
    if (letters.find_first_of("su") == std::string::npos) return only_print(shell, call);
    for (const std::string& name : call.operands()) set_option(shell, name, has_text(letters, "s"));
}

void enter_folder(Shell& shell, const std::string& target) {
    Process& process = shell.process();
    const bool may_search = !process.text_of("CDPATH").empty() && !starts_with_any(target, {"/", "."});
    const std::string path = process.absolute(may_search ? unknown_part : target);
    const FileKind kind = process.kind_of(path);
    if (kind == FileKind::folder)
        process.folder = has_text(target, "..") ? process.surroundings->resolved(path) : path;
    else if (kind == FileKind::other || process.files.may_be_any)
        process.folder = path;
    else
        shell.state.status = false;
}

void run_cd(Shell& shell, const Call& call) {
    const Strings operands = call.operands();
    if (contains(call.arguments, "-") || operands.size() > 1) return enter_folder(shell, unknown_part);
    enter_folder(shell, operands.empty() ? shell.process().text_of("HOME") : operands.front());
}

void run_pushd(Shell& shell, const Call& call) {
    Strings& stack = shell.state.folder_stack;
    const std::string before = shell.process().folder;
    shell.print(unknown_part);
    const bool pushes = call.name == "pushd";
    const bool rotates = any(call.arguments, [](const std::string& word) { return starts_with_any(word, {"-", "+"}); });
    if (rotates || call.arguments.size() != (pushes ? 1U : 0U)) {
        stack = {unknown_part};
        enter_folder(shell, unknown_part);
    } else if (pushes) {
        enter_folder(shell, call.arguments.front());
        if (shell.state.status == true) stack.push_back(before);
    } else if (stack.empty()) {
        fail(shell, call);
    } else {
        enter_folder(shell, stack.back());
        if (stack != Strings{unknown_part}) stack.pop_back();
    }
}

void run_source(Shell& shell, const Call& call) {
    if (call.name == "source") shell.needs_bash("source");
    if (call.arguments.empty()) return fail(shell, call);
    const std::string& path = call.arguments.front();
    shell.host.source(shell.process(), call.arguments, [&] {
        const std::optional<std::string> text = shell.process().read_if_there(path);
        if (!text || !why_not_a_script(*text).empty()) {
            shell.print(unknown_part);
            return false;
        }
        const std::string place = shell.process().place;
        const Strings outer_arguments = shell.state.arguments;
        const bool has_arguments = call.arguments.size() > 1;
        if (has_arguments) shell.state.arguments.assign(call.arguments.begin() + 1, call.arguments.end());
        shell.run_sourced(*text, path);
        if (has_arguments) shell.state.arguments = outer_arguments;
        if (shell.state.flow != Flow::onward) return true;
        shell.process().place = place;
        if (base_name(path) == "activate") shell.state.status = true; // it ends in a call that cannot fail
        return true;
    });
}

void run_eval(Shell& shell, const Call& call) {
    const std::string text = join(call.arguments, " ");
    if (!trim(text).starts_with(unknown_part)) return shell.run_text(text, "");
    shell.process().pass_over("eval", Reach::anything);
    shell.host.note_gap(shell.process(), Gap::evaluated_output, "eval runs a program's output");
    shell.state.status = true;
    shell.print(unknown_part);
}

void run_exec(Shell& shell, const Call& call) {
    const Strings& arguments = call.arguments;
    if (arguments.empty()) return shell.print(unknown_part); // it only redirects
    if (arguments.front().starts_with('{')) return forget(shell, join(words(arguments.front(), "{}"), ""));
    std::size_t start = 0;
    for (; start < arguments.size() && is_flag(arguments[start]); ++start) {
        if (arguments[start] == "-a")
            ++start;
        else if (arguments[start] != "--" && arguments[start] != "-l")
            shell.give_up("this option of exec");
    }
    if (start >= arguments.size()) return;
    shell.run_without_functions(call.from(start));
    shell.state.flow = Flow::exits;
}

void run_command_builtin(Shell& shell, const Call& call) {
    const auto start = std::find_if_not(call.arguments.begin(), call.arguments.end(), is_flag);
    if (start == call.arguments.end()) return;
    const std::string options = join({call.arguments.begin(), start}, "");
    Call inner = call.from(static_cast<std::size_t>(start - call.arguments.begin()));
    if (!has_text(lower(options), "v")) return shell.run_without_functions(inner);
    if (options != "-v" || shell.state.functions->contains(inner.name)) return only_print(shell, call);
    run_utility(shell, {.name = "which", .arguments = {start, call.arguments.end()}});
}

/// As a keyword it times whatever the shell can run.
void run_time(Shell& shell, const Call& call) {
    const std::size_t start = !call.arguments.empty() && call.arguments.front() == "-p" ? 1 : 0;
    if (start == call.arguments.size()) return;
    Call inner = call.from(start);
    if (is_flag(inner.name) || (has_text(inner.name, "=") && !inner.arguments.empty())) {
        inner = call; // the program of that name, or assignments before a program
        inner.name = is_flag(call.arguments.front()) ? "/usr/bin/time" : "env";
    } else if (has_text(inner.name, "=")) {
        return forget(shell, inner.name);
    }
    shell.dispatch(inner);
}

void run_let(Shell& shell, const Call& call) {
    for (const std::string& expression : call.arguments) {
        const Calculation result = calculate(shell, expression);
        shell.state.status = result.truth();
        if (result.is_wrong) return;
    }
}

void run_getopts(Shell& shell, const Call& call) {
    const Strings& given = shell.state.arguments;
    const bool has_no_options = call.arguments.size() == 2 && shell.process().text_of("OPTIND", "1") == "1" &&
                                (given.empty() || (is_known(given.front()) && !is_flag(given.front())));
    if (call.arguments.size() > 1) forget(shell, call.arguments[1]);
    forget(shell, "OPTARG");
    store(shell, "OPTIND", has_no_options ? "1" : unknown_part);
    shell.state.status = has_no_options ? Truth(false) : std::nullopt;
}

void run_ulimit(Shell& shell, const Call& call) {
    const std::map<char, Resource> resources = {{'v', Resource::address_space},
                                                {'l', Resource::memlock},
                                                {'n', Resource::open_files},
                                                {'u', Resource::processes},
                                                {'s', Resource::stack}};
    std::string flags;
    only_print(shell, call);
    for (const std::string& word : call.arguments) {
        if (is_flag(word)) flags += word;
        const std::size_t letter = flags.find_last_not_of("SH-");
        const Resource* resource = letter != std::string::npos ? lookup(resources, flags[letter]) : nullptr;
        if (is_flag(word) || resource == nullptr || (has_text(flags, "H") && !has_text(flags, "S"))) continue;
        const std::uint64_t unit = *resource == Resource::open_files || *resource == Resource::processes ? 1 : 1024;
        LimitChange change{.resource = *resource, .also_hard = has_text(flags, "H") || !has_text(flags, "S")};
        if (word == "unlimited") change.soft = unlimited;
        if (const auto number = parse_integer(word)) change.soft = static_cast<std::uint64_t>(*number) * unit;
        shell.process().limits.push_back(change);
        shell.spend(shell.process().limits.size() / 16);
    }
}

void run_alias(Shell& shell, const Call& call) {
    for (const std::string& operand : call.operands()) add_once(shell.state.aliases, split(operand, "=").front());
    shell.spend(shell.state.aliases.size() / 16);
    shell.print(unknown_part);
}

/// A handler may run between the script's own commands, and change any variable that it or its function assigns.
void run_trap(Shell& shell, const Call& call) {
    constexpr std::string_view separators = " \t\n;&|(){}";
    const Strings operands = call.operands();
    if (operands.size() < 2) return shell.print(unknown_part);
    if (contains(operands, "DEBUG") && !operands.front().empty()) return shell.give_up("a DEBUG trap");
    if (operands.size() == 2 && is_one_of(operands.back(), {"EXIT", "0"})) return;
    Strings handler = words(operands.front(), separators);
    for (const std::string& word : Strings(handler))
        if (const auto* definitions = lookup(*shell.state.functions, word))
            for (const ShellFunction& function : *definitions)
                if (function.body != nullptr) append(handler, words(function.body->text, separators));
    shell.spend(handler.size() / 16);
    for (const std::string& word : handler) {
        const std::string name = assigned_name(word);
        if (name == word || !is_variable_name(name)) continue;
        forget(shell, name);
        ShellVariable variable = shell.process().variables.get(name);
        variable.attributes.is_opaque = true;
        variable.exported = std::max(variable.exported, Exported::perhaps);
        shell.process().variables.put(name, variable);
    }
}

void run_wait(Shell& shell, const Call& call) {
    const auto option = std::find(call.arguments.begin(), call.arguments.end(), "-p");
    if (call.arguments.end() - option > 1) forget(shell, *std::next(option));
    if (!call.arguments.empty()) shell.state.status.reset();
}

struct Builtin {
    std::string_view names;
    void (*run)(Shell&, const Call&);
    bool needs_bash = false;
    bool reads_status = false; ///< the others start with success
};

constexpr Builtin builtins[] = {
    {": true disown hash sleep unalias", succeed},
    {"false", fail},
    {"[ test", run_test},
    {.names = "exit return", .run = run_exit, .reads_status = true},
    {"break continue", run_break},
    {"export declare typeset local readonly", run_declaration},
    {"unset", run_unset},
    {"set", run_set},
    {.names = "shopt", .run = run_shopt, .needs_bash = true},
    {"shift", run_shift},
    {"cd", run_cd},
    {.names = "pushd popd", .run = run_pushd, .needs_bash = true},
    {". source", run_source},
    {.names = "eval", .run = run_eval, .reads_status = true},
    {"exec", run_exec},
    {"builtin command", run_command_builtin},
    {"time", run_time},
    {.names = "let", .run = run_let, .needs_bash = true},
    {"read mapfile readarray", run_read},
    {"getopts", run_getopts},
    {"ulimit", run_ulimit},
    {"alias", run_alias},
    {"trap", run_trap},
    {"wait", run_wait},
    {"bg bind caller compgen complete compopt dirs fg help history jobs times umask", only_print},
    {"coproc enable fc logout select suspend", refuse_to_follow},
};

} // namespace

bool run_builtin(Shell& shell, const Call& call) {
    static const auto by_name = index_by_name(builtins);
    const Builtin* const* builtin = lookup(by_name, call.name);
    if (builtin == nullptr) return false;
    if ((*builtin)->needs_bash) shell.needs_bash(call.name);
    if (!(*builtin)->reads_status) shell.state.status = true;
    (*builtin)->run(shell, call);
    return true;
}

} // namespace preflight
