#include "shell/parameters.h"

#include "base/glob.h"
#include "base/lists.h"
#include "nccl/variables.h"
#include "shell/assignment.h"
#include "shell/expansion.h"
#include "shell/patterns.h"

namespace preflight {
namespace {

/// ${PREFIX NAME [INDEX] OPERATION OPERAND}, as in ${#list[@]} or ${path%.*}.
struct Parameter {
    std::string_view prefix;
    std::string name;
    const Syntax* index = nullptr;
    std::string_view operation;
    const Syntax* operand = nullptr;

    explicit Parameter(const Syntax& syntax)
        : index(syntax.find(Syntax::Kind::index)), operand(syntax.find(Syntax::Kind::word)) {
        for (const Syntax& part : syntax.parts) {
            if (part.kind == Syntax::Kind::name) name = part.text;
            if (part.kind == Syntax::Kind::symbol) (name.empty() ? prefix : operation) = part.text;
        }
    }

    std::string_view selector() const { return index != nullptr ? index->text : name; }
    bool is_list() const { return is_one_of(selector(), {"@", "*", "[@]", "[*]"}); }
    bool tests_presence() const { return is_one_of(operation, {"-", ":-", "=", ":=", "+", ":+", "?", ":?"}); }
};

constexpr std::size_t longest_edited = 4096;

bool is_ascii(const std::string& text) {
    return all(text, [](char letter) { return static_cast<unsigned char>(letter) < 0x80; });
}

/// Unknown if the number of items before it is.
Strings item_at(const Strings& items, std::int64_t position) {
    for (std::int64_t i = 0; i < std::ssize(items); ++i) {
        const std::string& item = items[static_cast<std::size_t>(i)];
        if (!is_one_word(item)) return {unknown_part};
        if (i == position) return {item};
    }
    return {};
}

std::string option_letters(const ShellState& state) {
    std::string letters;
    for (const std::string& option : words("a=allexport e=errexit f=noglob h= u=nounset x=xtrace B=braceexpand")) {
        const Truth is_on = option == "h=" ? true : state.option(option.substr(2));
        if (is_on != false) letters += is_on ? option.front() : *unknown_part;
    }
    return letters;
}

/// Bash joins an edited ${LIST[@]} with IFS or with a space, by where it stands. So it does $* if IFS is empty.
std::string separator_of(const Process& process, const Parameter& parameter) {
    const bool is_joined = has_text(parameter.selector(), "*");
    if (!is_joined && (!parameter.is_list() || parameter.operation.empty())) return " ";
    std::string first = process.text_of("IFS", " ").substr(0, 1);
    const bool is_certain = is_joined ? !first.empty() : first == " ";
    return is_certain ? first : unknown_part;
}

/// Nothing if the name is a variable's.
std::optional<Strings> special_values(Shell& shell, const std::string& name) {
    const ShellState& state = shell.state;
    if (name == "@" || name == "*") return state.arguments;
    if (name == "#")
        return Strings{all(state.arguments, is_one_word) ? std::to_string(state.arguments.size()) : unknown_part};
    if (name == "?") return Strings{state.status == true ? "0" : unknown_part};
    if (name == "-") return Strings{option_letters(state)};
    if (const auto number = parse_integer(name))
        return *number == 0 ? Strings{shell.script.name} : item_at(state.arguments, *number - 1);
    if (name == "BASH_SOURCE") return Strings{shell.file};
    if (name == "PWD") return Strings{state.process.folder};
    if (name == "RANDOM") return Strings{state.process.random_number()};
    if (is_one_of(name, {"$", "!", "_", "SRANDOM", "SECONDS", "LINENO", "SHLVL", "OLDPWD"}))
        return Strings{unknown_part};
    return std::nullopt;
}

Strings selected_values(Shell& shell, const Parameter& parameter) {
    std::string name = parameter.name;
    if (parameter.prefix == "!") {
        if (parameter.index != nullptr || is_one_of(parameter.operation, {"*", "@"})) return {unknown_words};
        name = join(values_of(shell, name), " ");
        if (!is_variable_name(name)) return {unknown_part};
    }
    const bool is_demanded = parameter.operation.ends_with('?') && shell.process().may_come_from_caller(name);
    Strings values = values_of(shell, name, parameter.tests_presence() && !is_demanded);
    if (parameter.is_list()) return values;
    if (parameter.index == nullptr && values.size() == 1) return {as_one_word(values.front())};
    if (parameter.index == nullptr) return item_at(values, 0);
    const std::string index = expression_of(shell, *parameter.index);
    if (values == Strings{unknown_words}) {
        perhaps_calculate(shell, index); // it may be a key instead
        return {unknown_part};
    }
    const ShellNumber position = calculate(shell, index).value;
    return position >= 0 ? item_at(values, *position) : Strings{unknown_part};
}

std::string length_of(const Strings& values, bool is_list) {
    if (is_list) return all(values, is_one_word) ? std::to_string(values.size()) : unknown_part;
    const std::string text = join(values, "");
    return is_known(text) && is_ascii(text) ? std::to_string(text.size()) : unknown_part;
}

/// ${NAME:START:LENGTH}
Strings sliced(Shell& shell, const Parameter& parameter, Strings values) {
    const bool is_arguments = is_one_of(parameter.name, {"@", "*"});
    if (values.empty() && !is_arguments) return values; // and the bounds are not evaluated
    const Strings bounds = split(expression_of(shell, *parameter.operand), ":");
    if (bounds.size() > 2 || (!is_arguments && is_wholly_unknown(join(values, "")))) {
        for (const std::string& bound : bounds) perhaps_calculate(shell, bound);
        return {unknown_words};
    }
    const ShellNumber start = calculate(shell, bounds.front()).value;
    const ShellNumber length = bounds.size() > 1 ? calculate(shell, bounds[1]).value : INT32_MAX;
    if (!(start >= 0 && length >= 0) || !all(values, is_one_word)) return {unknown_words};
    if (is_arguments) values.insert(values.begin(), shell.script.name);
    Truth cuts_list = is_arguments;
    if (!is_arguments && parameter.is_list())
        cuts_list = shell.process().variables.get(parameter.name).attributes.is_array;
    if (!cuts_list) return {unknown_words};
    if (*cuts_list) {
        values.erase(values.begin(), values.begin() + std::min(*start, std::ssize(values)));
        values.resize(static_cast<std::size_t>(std::min(*length, std::ssize(values))));
        return values;
    }
    return mapped(values, [&](const std::string& value) -> std::string {
        if (!is_known(value) || !is_ascii(value)) return unknown_part;
        return value.substr(std::min(value.size(), static_cast<std::size_t>(*start)),
                            static_cast<std::size_t>(*length));
    });
}

/// ${NAME#PATTERN} and its three relatives.
std::string trimmed(const std::string& value, const std::string& pattern, std::string_view operation) {
    const bool at_start = operation.starts_with('#');
    const bool takes_longest = operation.size() == 2;
    for (std::size_t i = 0; i <= value.size(); ++i) {
        const std::size_t length = takes_longest ? value.size() - i : i;
        const std::size_t cut = at_start ? length : value.size() - length;
        if (matches_glob(pattern, at_start ? value.substr(0, cut) : value.substr(cut)))
            return at_start ? value.substr(cut) : value.substr(0, cut);
    }
    return value;
}

struct TextChange {
    std::string old_text;
    std::string new_text;
};

/// The operand of ${NAME/OLD/NEW}, if both are plain text. Only a slash that is written bare parts them.
std::optional<TextChange> replacement_of(Shell& shell, const Syntax& operand) {
    Syntax old_word;
    Syntax new_word;
    Syntax* side = &old_word;
    for (Syntax part : operand.parts) {
        const std::size_t slash = part.kind == Syntax::Kind::literal ? part.text.find('/') : std::string_view::npos;
        if (side == &old_word && slash != std::string_view::npos) {
            old_word.parts.push_back({.kind = part.kind, .text = part.text.substr(0, slash)});
            part.text.remove_prefix(slash + 1);
            side = &new_word;
        }
        side->parts.push_back(std::move(part));
    }
    TextChange both{text_of(shell, old_word), text_of(shell, new_word)};
    const bool is_plain = !both.old_text.empty() && is_known(both.old_text) &&
                          both.old_text.find_first_of("*?[(\\#%") == std::string::npos &&
                          both.new_text.find_first_of("&\\") == std::string::npos &&
                          shell.state.option("nocasematch") == false;
    return is_plain ? std::optional(both) : std::nullopt;
}

std::string replaced(std::string value, const TextChange& both, bool everywhere) {
    for (std::size_t at = 0; (at = value.find(both.old_text, at)) != std::string::npos; at += both.new_text.size()) {
        value.replace(at, both.old_text.size(), both.new_text);
        if (value.size() > 16 * longest_edited) return unknown_part;
        if (!everywhere) break;
    }
    return value;
}

using Edit = std::function<std::string(const std::string& value)>;

/// Null for an operation that is not modelled.
Edit edit_of(Shell& shell, const Parameter& parameter) {
    const std::string_view operation = parameter.operation;
    if (is_one_of(operation, {"#", "##", "%", "%%"})) {
        const std::string pattern = pattern_of(shell, *parameter.operand);
        if (!is_plain_pattern(pattern) || pattern.size() > longest_edited) return nullptr;
        return [=](const std::string& value) { return trimmed(value, pattern, operation); };
    }
    shell.needs_bash("${ }");
    if (is_one_of(operation, {"/", "//"})) {
        const std::optional<TextChange> both = replacement_of(shell, *parameter.operand);
        if (!both) return nullptr;
        return [=](const std::string& value) { return replaced(value, *both, operation == "//"); };
    }
    if (operation == "^^" && parameter.operand->parts.empty()) return upper;
    if (operation == ",," && parameter.operand->parts.empty()) return lower;
    return nullptr;
}

Strings edited(Shell& shell, const Parameter& parameter, const Strings& values) {
    if (!is_one_of(parameter.operation, {":", "#", "##", "%", "%%", "/", "//", "^", "^^", ",", ",,", "@", "*", "~"}))
        shell.state.leave(Flow::abandons_line, false); // a bad substitution
    if (parameter.operation == ":") {
        shell.needs_bash("${ : }");
        return sliced(shell, parameter, values);
    }
    const Edit edit = edit_of(shell, parameter);
    if (!edit) return {unknown_words};
    return mapped(values, [&](const std::string& value) -> std::string {
        shell.spend(value.size() / 16);
        if (!is_one_word(value)) return unknown_words;
        return is_known(value) && is_ascii(value) && value.size() <= longest_edited ? edit(value) : unknown_part;
    });
}

/// ${NAME:-WORD} and its relatives.
void apply_test(Shell& shell, const Parameter& parameter, ParameterValue& value) {
    const char test = parameter.operation.back();
    const std::string text = join(value.items, " ");
    if (is_wholly_unknown(text)) {
        // In ${PATH:+:$PATH} either way gives the same list, so its known part can be kept.
        const std::string_view operand = parameter.operand->text;
        const bool extends_list = test == '+' && has_text(operand, ":") && has_text(operand, parameter.name);
        if (extends_list)
            value.instead = parameter.operand;
        else if (has_text(operand, "$"))
            shell.either([&] { text_of(shell, *parameter.operand); }, [] {});
        return;
    }
    const bool is_absent = value.items.empty() || (parameter.operation.starts_with(':') && text.empty());
    if (test == '+') {
        if (!is_absent) value.instead = parameter.operand;
    } else if (is_absent && test == '-') {
        value.instead = parameter.operand;
    } else if (is_absent && test == '?') {
        if (!shell.guessed) shell.state.stop_for(parameter.name);
        value.items = {unknown_part};
    } else if (is_absent) {
        value.items = {text_of(shell, *parameter.operand)};
        const bool is_plain =
            parameter.prefix.empty() && parameter.index == nullptr && is_variable_name(parameter.name);
        if (!is_plain || !store(shell, parameter.name, value.items.front())) shell.give_up("this assignment in ${ }");
    }
}

} // namespace

bool is_shells_own(const std::string& name) {
    return starts_with_any(name, {"BASH", "EPOCH", "COMP_"}) ||
           is_one_of(name, {"PPID",     "UID",      "EUID",   "OSTYPE", "FUNCNAME", "PIPESTATUS", "SHELL",  "SHELLOPTS",
                            "HOSTTYPE", "MACHTYPE", "GROUPS", "PS4",    "TERM",     "OPTIND",     "OPTERR", "DIRSTACK",
                            "HISTCMD",  "HOSTNAME", "PWD",    "RANDOM", "SECONDS",  "LINENO",     "SHLVL",  "PATH"});
}

Strings values_of(Shell& shell, const std::string& name, bool has_default) {
    const Process& process = shell.process();
    // A script that provides for its caller giving no value is followed that way.
    const Strings from_caller = has_default || shell.asks_if_empty ? Strings() : Strings{unknown_words};
    if (std::optional<Strings> special = special_values(shell, name)) {
        const bool is_scripts_argument = parse_integer(name) && shell.state.hidden_by_locals.empty();
        return special->empty() && is_scripts_argument && process.may_come_from_caller(name) ? from_caller : *special;
    }
    ShellVariable variable = process.variables.get(name);
    process.ledger->read.insert(name);
    const bool is_settled = variable.assigned && !variable.doubtful;
    if (!variable.items.empty() || is_settled) {
        shell.guessed = shell.guessed || variable.doubtful;
        return std::move(variable.items);
    }
    // A task inherits the batch script's, at a site whose profile exports it.
    if (name == "HOSTNAME") return {process.is_launched ? unknown_part : process.host_name()};
    if (is_shells_own(name)) return {unknown_words};
    if (!shell.host.may_have_set(process, name)) return process.may_come_from_caller(name) ? from_caller : Strings();
    shell.guessed = true;
    return has_default ? Strings() : Strings{unknown_words};
}

ParameterValue value_of_parameter(Shell& shell, const Syntax& syntax) {
    const Parameter parameter(syntax);
    if (parameter.index != nullptr || parameter.prefix == "!") shell.needs_bash("arrays and ${! }");
    ParameterValue value{.items = selected_values(shell, parameter),
                         .is_list = parameter.is_list() || parameter.operation == "@",
                         .is_joined = has_text(parameter.selector(), "*"),
                         .separator = separator_of(shell.process(), parameter)};
    shell.spend(join(value.items, " ").size() / 256);

    const Truth needs_value = parameter.is_list() || parameter.tests_presence() ? false : shell.state.option("nounset");
    if ((needs_value != false || parameter.operation.ends_with('?')) &&
        !shell.process().variables.get(parameter.name).assigned)
        shell.process().ledger->required.insert(parameter.name);
    if (value.items.empty() && !parameter.is_list() && !parameter.tests_presence() && is_variable_name(parameter.name))
        shell.process().note_empty(parameter.name);
    if (needs_value == true && value.items.empty()) shell.state.stop_for(parameter.name);

    if (parameter.prefix == "#") return {.items = {length_of(value.items, parameter.is_list())}};
    if (parameter.tests_presence())
        apply_test(shell, parameter, value);
    else if (parameter.operand != nullptr)
        value.items = edited(shell, parameter, value.items);
    return value;
}

} // namespace preflight
