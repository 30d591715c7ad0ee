// The everyday programs that launch nothing: what they print, and which files they change.
#include "base/lists.h"
#include "shell/assignment.h"
#include "shell/builtins.h"
#include "shell/input.h"

namespace preflight {
namespace {

/// Nothing if only running it would tell.
using Output = std::optional<std::string>;

/// The shell's own arithmetic would take a leading zero for octal.
bool is_plain_number(const std::string& word) {
    const std::int64_t number = parse_integer(word).value_or(-1);
    return number >= 0 && number <= INT32_MAX && std::to_string(number) == word;
}

Output run_expr(Shell& shell, const Call& call) {
    const Strings& terms = call.arguments;
    // As when an operand's variable is unset.
    if (terms.size() == 2 && contains(terms, "*") && any(terms, is_plain_number) && call.guessed_words.empty()) {
        shell.state.status = false;
        return "";
    }
    for (std::size_t i = 0; i < terms.size(); ++i)
        if (i % 2 == 0 ? !is_plain_number(terms[i]) : !is_one_of(terms[i], {"+", "-", "*", "/", "%"})) return {};
    const ShellNumber number = terms.size() % 2 == 1 ? calculate(shell, join(terms, " ")).value : std::nullopt;
    if (!number) return {};
    shell.state.status = *number != 0;
    return sformat("{}\n", *number);
}

Output run_seq(Shell&, const Call& call) {
    constexpr std::size_t longest = 16; // a longer one counts a loop's rounds, which need not each be followed
    Strings arguments = call.arguments;
    std::string separator = "\n";
    if (arguments.size() > 1 && arguments.front().starts_with("-s")) {
        const bool is_apart = arguments.front() == "-s";
        separator = is_apart ? arguments[1] : arguments.front().substr(2);
        arguments.erase(arguments.begin(), arguments.begin() + (is_apart ? 2 : 1));
    }
    if (arguments.empty() || arguments.size() > 3 || !all(arguments, is_plain_number)) return {};
    const auto numbers = mapped(arguments, [](const std::string& word) { return parse_integer(word).value_or(0); });
    const std::int64_t step = numbers.size() == 3 ? numbers[1] : 1;
    Strings items;
    for (std::int64_t number = numbers.size() > 1 ? numbers.front() : 1; number <= numbers.back(); number += step) {
        if (items.size() == longest) return {};
        items.push_back(std::to_string(number));
    }
    return items.empty() ? "" : join(items, separator) + "\n";
}

Output run_echo(Shell& shell, const Call& call) {
    const auto is_option = [](const std::string& word) {
        return word.size() > 1 && word.starts_with('-') && word.find_first_not_of("neE", 1) == std::string::npos;
    };
    const auto start = std::find_if_not(call.arguments.begin(), call.arguments.end(), is_option);
    const std::string options = join({call.arguments.begin(), start}, "");
    const std::string text = join({start, call.arguments.end()}, " ");
    const bool reads_escapes = has_text(options, "e") || shell.script.is_dash;
    if ((reads_escapes && has_text(text, "\\")) || (shell.script.is_dash && !is_one_of(options, {"", "-n"})))
        return unknown_part;
    return has_text(options, "n") ? text : text + "\n";
}

Output run_cat(Shell& shell, const Call& call) {
    if (call.arguments.size() == 1) return written_text(shell, call.arguments.front());
    return call.arguments.empty() ? input_of(shell, *call.syntax) : std::nullopt;
}

Output run_pwd(Shell& shell, const Call& call) {
    return call.arguments.empty() ? Output(shell.process().folder + "\n") : std::nullopt;
}

/// The only argument, perhaps after `--`; unknown if there are others.
std::string only_path(const Strings& arguments) {
    if (arguments.size() == 2 && arguments.front() == "--") return arguments.back();
    return arguments.size() == 1 && !arguments.front().starts_with('-') ? arguments.front() : unknown_part;
}

Output run_path_part(Shell&, const Call& call) {
    const std::string path = only_path(call.arguments);
    if (!is_known(path) || path.ends_with('/') || has_text(path, "//")) return {};
    if (base_name(call.name) == "basename") return base_name(path) + "\n";
    return (has_text(path, "/") ? parent_path(path) : ".") + "\n";
}

Output run_realpath(Shell& shell, const Call& call) {
    Strings arguments = call.arguments;
    if (base_name(call.name) == "readlink" && std::erase(arguments, "-f") == 0) return {};
    const std::string path = only_path(arguments);
    const Process& process = shell.process();
    if (path.empty() || (!process.has_file(path) && process.kind_of(path) != FileKind::folder)) return {};
    return process.surroundings->resolved(process.absolute(path)) + "\n";
}

Output run_which(Shell& shell, const Call& call) {
    const std::string name = only_path(call.arguments);
    const std::string found = shell.process().find_executable(name);
    if (found.empty()) shell.state.status.reset();
    return (found.empty() ? sformat("{}/{}", unknown_part, name) : found) + "\n";
}

Output run_printf(Shell& shell, const Call& call) {
    const std::string option = call.arguments.empty() ? "" : call.arguments.front();
    if (option.starts_with("-v"))
        forget(shell, option == "-v" && call.arguments.size() > 1 ? call.arguments[1] : option.substr(2));
    return {};
}

Output run_sed(Shell& shell, const Call& call) {
    if (any(call.arguments, [](const std::string& word) { return starts_with_any(word, {"-i", "--in-place"}); }))
        for (const std::string& operand : call.operands()) shell.process().note_written(operand);
    return {};
}

Output write_operands(Shell& shell, const Call& call) {
    for (const std::string& operand : call.operands()) shell.process().note_written(operand);
    return base_name(call.name) == "mkdir" ? Output(unknown_part) : std::nullopt;
}

Output write_anything(Shell& shell, const Call&) {
    shell.process().files.may_be_any = true;
    return {};
}

Output write_last_operand(Shell& shell, const Call& call) {
    if (const Strings operands = call.operands(); !operands.empty()) shell.process().note_written(operands.back());
    return write_anything(shell, call);
}

Output only_read(Shell&, const Call&) { return {}; }

struct Utility {
    std::string_view names;
    /// With an output, the status is success unless it says otherwise. Without one, that is unknown too.
    Output (*run)(Shell&, const Call&);
};

constexpr Utility utilities[] = {
    {"echo", run_echo},
    {"cat", run_cat},
    {"expr", run_expr},
    {"seq", run_seq},
    {"pwd", run_pwd},
    {"basename dirname", run_path_part},
    {"realpath readlink", run_realpath},
    {"which", run_which},
    {"printf", run_printf},
    {"sed", run_sed},
    {"mkdir rm tee touch", write_operands},
    {"cp ln mv", write_last_operand},
    {"curl git pip pip3 rsync tar unzip wget", write_anything},
    {"awk bc chmod cut date df du envsubst find free getent grep head hostname ibstat ibv_devinfo id ifconfig ip jq "
     "kill ldd ls "
     "lscpu md5sum mktemp nproc nvcc nvidia-smi pgrep ping pkill printenv ps scontrol shuf sinfo sort squeue ss stat "
     "tail tr type uname uniq wc whoami",
     only_read},
};

} // namespace

bool run_utility(Shell& shell, const Call& call) {
    static const auto by_name = index_by_name(utilities);
    const Utility* const* utility = lookup(by_name, call.name.starts_with('/') ? base_name(call.name) : call.name);
    if (utility == nullptr) return false;
    shell.state.status = true;
    Output output = run_filter(shell, call);
    if (!output) output = (*utility)->run(shell, call);
    if (!output) shell.state.status.reset();
    shell.print(output.value_or(unknown_part));
    shell.spend(shell.process().files.paths.size() / 16);
    return true;
}

} // namespace preflight
