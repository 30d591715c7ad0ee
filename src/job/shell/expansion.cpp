// From a script's words to a command's arguments. Neither braces nor file names are expanded.
#include <utility>

#include "base/glob.h"
#include "base/lists.h"
#include "job/shell/shell.h"
#include "nccl/variables.h"

namespace preflight {

/// The arguments that one word becomes.
class Fields {
public:
    /// Without separators it stays one.
    Fields(std::string separators, bool is_pattern) : separators_(std::move(separators)), is_pattern_(is_pattern) {}

    void add(std::string_view text) {
        current_ += text;
        is_started_ = true;
    }
    void add_quoted(std::string_view text) {
        add("");
        for (const char letter : text) {
            if (is_pattern_ && has_text("*?[\\", {&letter, 1})) current_ += '\\';
            current_ += letter;
        }
    }
    void add_value(std::string_view text, bool quoted) {
        if (quoted) return add_quoted(text);
        for (const char letter : text) {
            if (separators_.find(letter) == std::string::npos)
                add({&letter, 1});
            else
                end_field();
        }
    }
    void end_field() {
        if (std::exchange(is_started_, false)) done_.push_back(std::exchange(current_, ""));
    }
    Strings take() {
        end_field();
        return std::move(done_);
    }

private:
    std::string separators_;
    bool is_pattern_;
    Strings done_;
    std::string current_;
    bool is_started_ = false;
};

namespace {

std::string ansi_text(std::string_view body) {
    std::string text;
    for (std::size_t i = 0; i < body.size(); ++i) {
        if (body[i] != '\\' || i + 1 == body.size()) {
            text += body[i];
            continue;
        }
        const std::size_t escape = std::string_view("ntr\\'\"").find(body[++i]);
        text += escape == std::string_view::npos ? unknown_part[0] : "\n\t\r\\'\""[escape];
    }
    return text;
}

/// ${value#pattern} and its three relatives.
std::string trimmed(const std::string& value, const std::string& pattern, bool at_start, bool longest) {
    for (std::size_t i = 0; i <= value.size(); ++i) {
        const std::size_t length = longest ? value.size() - i : i;
        const std::size_t cut = at_start ? length : value.size() - length;
        if (matches_glob(pattern, at_start ? value.substr(0, cut) : value.substr(cut)))
            return at_start ? value.substr(cut) : value.substr(0, cut);
    }
    return value;
}

/// ${value/old/new}, for plain text.
std::string replaced(std::string value, const std::string& operand, bool everywhere) {
    const std::size_t slash = std::min(operand.find('/'), operand.size());
    const std::string old_text = operand.substr(0, slash);
    const std::string new_text = operand.substr(std::min(slash + 1, operand.size()));
    if (old_text.empty() || operand.find_first_of("*?[\\#%&") != std::string::npos) return unknown_part;
    for (std::size_t at = 0; (at = value.find(old_text, at)) != std::string::npos; at += new_text.size()) {
        value.replace(at, old_text.size(), new_text);
        if (!everywhere) break;
    }
    return value;
}

bool is_shells_own(const std::string& name) {
    return name.starts_with("BASH") ||
           is_one_of(name, {"$",      "!",      "_",      "RANDOM",    "SECONDS",    "PPID",         "UID",
                            "EUID",   "LINENO", "OSTYPE", "FUNCNAME",  "PIPESTATUS", "EPOCHSECONDS", "EPOCHREALTIME",
                            "OLDPWD", "SHLVL",  "SHELL",  "SHELLOPTS", "HOSTTYPE",   "MACHTYPE",     "GROUPS",
                            "PS4",    "TERM",   "OPTIND"});
}

/// The kind of variable that a module sets.
bool names_a_folder(const std::string& name) {
    return any(Strings{"HOME", "ROOT", "PATH", "DIR", "PREFIX"},
               [&](const std::string& part) { return has_text(name, part); });
}

std::string_view name_in(const Syntax& parameter) {
    const Syntax* name = parameter.find(Syntax::Kind::name);
    return name != nullptr ? name->text : "";
}

bool is_list_parameter(const Syntax& parameter) {
    const Syntax* index = parameter.find(Syntax::Kind::index);
    return is_one_of(index != nullptr ? index->text : name_in(parameter), {"@", "*", "[@]", "[*]"});
}

} // namespace

Strings Shell::fields_of(const Syntax& word) {
    Fields fields(here().text_of("IFS", " \t\n"), false);
    expand(word, false, fields);
    return fields.take();
}

std::string Shell::text_of(const Syntax& word, bool is_pattern) {
    Fields fields("", is_pattern);
    expand_parts(word, false, fields);
    return join(fields.take(), " ");
}

ShellNumber Shell::number_of(const std::string& expression) {
    return evaluate_arithmetic(
        expression, {.get = [&](const std::string& name) { return join(values_of(name, false), " "); },
                     .set = [&](const std::string& name,
                                ShellNumber value) { store(name, {value ? std::to_string(*value) : unknown_part}); }});
}

void Shell::expand_parts(const Syntax& whole, bool quoted, Fields& fields) {
    for (const Syntax& part : whole.parts) {
        const bool is_first = &part == &whole.parts.front();
        if (is_first && !quoted && part.kind == Kind::literal && split(part.text, "/").front() == "~")
            fields.add(here().text_of("HOME", unknown_part) + std::string(part.text.substr(1)));
        else
            expand(part, quoted, fields);
    }
}

void Shell::expand(const Syntax& part, bool quoted, Fields& fields) {
    const std::string_view text = part.text;
    switch (part.kind) {
    case Kind::word:
    case Kind::double_quoted:
        if (part.kind == Kind::double_quoted && part.parts.empty()) fields.add("");
        return expand_parts(part, quoted || part.kind == Kind::double_quoted, fields);
    case Kind::assignee:
    case Kind::literal: return quoted ? fields.add_quoted(text) : fields.add(text);
    case Kind::escaped:
        if (text == "\\\n") return;
        return fields.add_quoted(quoted && !is_one_of(text, {"\\$", "\\`", "\\\"", "\\\\"}) ? text : text.substr(1));
    case Kind::single_quoted: return fields.add_quoted(quoted ? text : text.substr(1, text.size() - 2));
    case Kind::ansi_quoted: return fields.add_quoted(ansi_text(text.substr(2, text.size() - 3)));
    case Kind::parameter: return expand_parameter(part, quoted, fields);
    case Kind::arithmetic: {
        const ShellNumber number = number_of(text_of(part));
        return fields.add(number ? std::to_string(*number) : unknown_part);
    }
    case Kind::substitution:
    case Kind::backquoted: {
        const bool guessed_before = guessed_;
        ++substitutions_;
        std::string output = in_subshell([&] {
            if (part.kind == Kind::substitution) return run(part.parts.front());
            if (has_text(text, "\\"))
                state_.output = unknown_part;
            else
                run_text(std::string(text.substr(1, text.size() - 2)), "");
        });
        --substitutions_;
        guessed_ = guessed_ || guessed_before;
        if (trim(text.substr(1)).starts_with('<')) output = unknown_part; // $(<file)
        output.erase(output.find_last_not_of('\n') + 1);
        spend(output.size() / 256);
        return fields.add_value(output, quoted);
    }
    default: fields.add(unknown_part);
    }
}

Strings Shell::values_of(const std::string& name, bool has_default) {
    const Strings& arguments = state_.arguments;
    const bool has_unknown_arguments = contains(arguments, unknown_part);
    if (name == "@" || name == "*") return arguments;
    if (name == "#") return {has_unknown_arguments ? unknown_part : std::to_string(arguments.size())};
    if (name == "?") return {state_.status == true ? "0" : unknown_part};
    if (name == "-") return {"hB"};
    if (name == "0") return {name_};
    if (const auto number = parse_integer(name)) {
        if (*number > 0 && *number <= std::ssize(arguments)) return {arguments[static_cast<std::size_t>(*number - 1)]};
        return has_unknown_arguments ? Strings{unknown_part} : Strings();
    }
    if (name == "BASH_SOURCE") return {file_};
    if (name == "PWD") return {here().folder};
    const JobVariable* variable = lookup(here().variables, name);
    if (variable != nullptr && (!variable->items.empty() || (!variable->doubtful && !variable->place.empty()))) {
        guessed_ = guessed_ || variable->doubtful;
        return variable->items;
    }
    if (name == "HOSTNAME") return {here().stages.empty() ? here().surroundings->host : unknown_part};
    if (is_shells_own(name)) return {unknown_part};
    const Doubts& doubts = here().reading.doubts;
    const bool is_a_modules =
        names_a_folder(name) || (is_recorded_variable(name) && variable_named(name).reader != Reader::launcher);
    if (name.starts_with("SLURM_") || !(doubts.limits || (doubts.variables && is_a_modules))) return {};
    guessed_ = true; // a line that was not run may have set it
    return has_default ? Strings() : Strings{unknown_part};
}

Strings Shell::selected_values(const Syntax& parameter, bool has_default) {
    std::string name(name_in(parameter));
    const Syntax* index = parameter.find(Kind::index);
    const bool is_indirect = parameter.parts.front().text == "!" && parameter.parts.front().kind == Kind::symbol;
    if (is_indirect) name = join(values_of(name, false), "");
    if (is_indirect && (index != nullptr || !is_variable_name(name))) return {unknown_part};
    Strings values = values_of(name, has_default);
    if (is_list_parameter(parameter)) return values;
    const ShellNumber position = index != nullptr ? number_of(text_of(*index)) : 0;
    if (!position || *position < 0) return {unknown_part};
    for (std::size_t i = 0; i < values.size(); ++i)
        if (i == static_cast<std::size_t>(*position) || values[i] == unknown_part) return {values[i]};
    return {};
}

Strings Shell::edited(Strings values, bool is_list, std::string_view operation, const Syntax& operand) {
    constexpr std::size_t longest = 4096;
    const std::string argument = text_of(operand, operation != ":");
    if (!is_known(argument) || argument.size() > longest) return {unknown_part};
    if (operation == ":") {
        const Strings bounds = split(argument, ":");
        const ShellNumber start = number_of(bounds.front());
        const ShellNumber length = bounds.size() > 1 ? number_of(bounds[1]) : INT32_MAX;
        if (!all(values, is_known) || !(start >= 0 && length >= 0)) return {unknown_part};
        if (is_list) {
            values.erase(values.begin(), values.begin() + std::min(*start, std::ssize(values)));
            values.resize(static_cast<std::size_t>(std::min(*length, std::ssize(values))));
            return values;
        }
        for (std::string& value : values)
            value = value.substr(std::min(value.size(), static_cast<std::size_t>(*start)),
                                 static_cast<std::size_t>(*length));
        return values;
    }
    for (std::string& value : values) {
        spend(value.size() / 16);
        const bool can_edit = is_known(value) && value.size() <= longest;
        if (can_edit && is_one_of(operation, {"#", "##", "%", "%%"}))
            value = trimmed(value, argument, operation.starts_with('#'), operation.size() == 2);
        else if (can_edit && operation.starts_with('/'))
            value = replaced(value, argument, operation.size() == 2);
        else if (can_edit && argument.empty() && is_one_of(operation, {"^^", ",,"}))
            value = operation == "^^" ? upper(value) : lower(value);
        else
            value = unknown_part;
    }
    return values;
}

void Shell::expand_parameter(const Syntax& parameter, bool quoted, Fields& fields) {
    const std::string name(name_in(parameter));
    const Syntax* operand = parameter.find(Kind::word);
    const std::string_view operation = operand != nullptr ? (operand - 1)->text : "";
    const char test = operation.empty() ? ' ' : operation.back();
    const bool has_default = operand != nullptr && has_text("-=+?", {&test, 1});
    const bool is_list = is_list_parameter(parameter);
    Strings values = selected_values(parameter, has_default);
    spend(join(values, "").size() / 256);
    if (values.empty() && !is_list && !has_default && state_.refuses_unset) state_.fail();
    if (parameter.parts.front().kind == Kind::symbol && parameter.parts.front().text == "#")
        values = {all(values, is_known) ? std::to_string(is_list ? values.size() : join(values, "").size())
                                        : unknown_part};

    const bool is_absent = values.empty() || (operation.starts_with(':') && join(values, "").empty());
    if (!has_default) {
        if (operation == ":" && (name == "@" || name == "*")) values.insert(values.begin(), name_);
        if (operand != nullptr) values = edited(values, is_list, operation, *operand);
    } else if (test == '+' && values == Strings{unknown_part} && !has_text(operand->text, ":")) {
        // It may be empty. With a colon, as in ${PATH:+:$PATH}, either way gives the same list.
    } else if (is_absent == (test == '+')) {
        if (test == '+') values.clear();
    } else if (test == '?') {
        if (!guessed_) state_.fail();
        values = {unknown_part};
    } else if (test == '=') {
        values = {text_of(*operand)};
        store(name, values);
    } else {
        if (quoted) fields.add("");
        for (const Syntax& part : operand->parts) {
            if (part.kind == Kind::literal)
                fields.add_value(part.text, quoted);
            else
                expand(part, quoted, fields);
        }
        return;
    }

    const bool is_joined = !is_list || (quoted && has_text(parameter.text, "*"));
    if (is_joined) return fields.add_value(join(values, here().text_of("IFS", " ").substr(0, 1)), quoted);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (i > 0) fields.end_field();
        fields.add_value(values[i], quoted);
    }
}

void Shell::assign(const Syntax& word) {
    const std::string_view target = word.parts.front().text;
    const std::string name = split(target, "+=[").front();
    const bool appends = target.ends_with("+=");
    guessed_ = false;
    Strings items = appends ? values_of(name, false) : Strings();
    if (const Syntax* array = word.find(Kind::array)) {
        for (const Syntax& item : array->parts) append(items, fields_of(item));
    } else {
        if (items.empty()) items.emplace_back();
        items.front() += text_of({.parts = {word.parts.begin() + 1, word.parts.end()}});
    }
    store(name, has_text(target, "[") ? Strings{unknown_part} : items);
}

void Shell::store(const std::string& name, Strings items) {
    spend((join(items, " ").size() + here().variables.size()) / 256);
    const JobVariable* old = lookup(here().variables, name);
    const Exported exported = std::max(state_.exports_all, old != nullptr ? old->exported : Exported::no);
    here().variables[name] = {
        .items = std::move(items), .place = here().place, .exported = exported, .doubtful = guessed_};
}

} // namespace preflight
