#include "shell/expansion.h"

#include <utility>

#include "base/lists.h"
#include "shell/assignment.h"
#include "shell/braces.h"
#include "shell/parameters.h"
#include "shell/patterns.h"
#include "shell/stand_in.h"

namespace preflight {
namespace {

struct Field {
    std::string text;
    std::string pattern; ///< the same, with a backslash before what was quoted
};

/// Collects the arguments that one word becomes.
class Fields {
public:
    /// It stays one.
    Fields() = default;
    explicit Fields(std::string separators) : separators_(std::move(separators)) {}

    bool splits() const { return separators_.has_value(); }

    /// Text that the script writes without quotes.
    void add_bare(std::string_view text) {
        current_.text += text;
        current_.pattern += text;
        is_started_ = true;
    }

    void add_quoted(std::string_view text) {
        current_.text += text;
        for (const char letter : text) {
            if (has_text("*?[]\\(", {&letter, 1})) current_.pattern += '\\';
            current_.pattern += letter;
        }
        is_started_ = true;
    }

    /// The result of an expansion.
    void add_value(std::string_view text, bool is_quoted) {
        if (is_quoted) return add_quoted(text);
        if (!splits()) return add_bare(text);
        if (!is_known(*separators_) && !text.empty()) return add_bare(unknown_words);
        // Blanks part fields however many there are. Any other separator ends a field, even an empty one.
        const bool keeps_stand_ins = *separators_ == " \t\n" && !has_stand_in(text, StandIn::line);
        const std::string whole = keeps_stand_ins ? std::string(text) : without_stand_ins(std::string(text));
        for (std::size_t at = 0; at < whole.size(); ++at) {
            const char letter = whole[at];
            if (letter == *unknown_part) {
                add_bare(separators_->empty() || borders_stand_in(whole, at) ? unknown_part : unknown_words);
            } else if (separators_->find(letter) == std::string::npos) {
                add_bare({&letter, 1});
            } else if (has_text(" \t\n", {&letter, 1})) {
                follows_blank_ = follows_blank_ || is_started_;
                end_field();
            } else {
                if (!follows_blank_) is_started_ = true;
                end_field();
                follows_blank_ = false;
            }
        }
    }

    void end_field() {
        if (std::exchange(is_started_, false)) done_.push_back(std::exchange(current_, {}));
    }

    Field take_one() { return {as_one_word(std::move(current_.text)), as_one_word(std::move(current_.pattern))}; }

    std::vector<Field> take_all() {
        end_field();
        return std::move(done_);
    }

private:
    std::optional<std::string> separators_;
    std::vector<Field> done_;
    Field current_;
    bool is_started_ = false;
    bool follows_blank_ = false; ///< the last field was ended by one, so a separator next to it adds no empty field
};

/// The inside of $'...'.
std::string ansi_text(std::string_view body) {
    constexpr std::string_view letters = "ntr\\'\"";
    constexpr std::string_view meanings = "\n\t\r\\'\"";
    std::string text;
    for (std::size_t i = 0; i < body.size(); ++i) {
        if (body[i] != '\\' || i + 1 == body.size()) {
            text += body[i];
            continue;
        }
        const std::size_t escape = letters.find(body[++i]);
        if (escape == std::string_view::npos) return text + unknown_part;
        text += meanings[escape];
    }
    return text;
}

class Expander {
public:
    Expander(Shell& shell, Fields& fields) : shell_(&shell), fields_(&fields) {}

    /// A tilde is expanded at the start of a word, and in an assignment also after the = and each colon.
    void add_word(const Syntax& word, bool is_assignment) {
        bool is_at_start = true;
        for (const Syntax& part : word.parts) {
            if (part.kind == Kind::literal && has_text(part.text, "~"))
                add_with_tildes(part.text, is_at_start, is_assignment, &part == &word.parts.back());
            else
                add_part_of(word, part, false);
            is_assignment = is_assignment || part.kind == Kind::assignee;
            is_at_start = part.kind == Kind::assignee;
        }
    }

    void add_parts(const Syntax& whole, bool is_quoted) {
        for (const Syntax& part : whole.parts) add_part_of(whole, part, is_quoted);
    }

private:
    using Kind = Syntax::Kind;

    void add_with_tildes(std::string_view text, bool is_at_start, bool is_assignment, bool ends_word) {
        const Strings entries = is_assignment ? split(text, ":") : Strings{std::string(text)};
        for (const std::string& entry : entries) {
            if (&entry != &entries.front()) fields_->add_bare(":");
            const std::size_t slash = entry.find('/');
            const bool is_whole = slash != std::string::npos || ends_word || &entry != &entries.back();
            if (!entry.starts_with('~') || !is_whole || (&entry == &entries.front() && !is_at_start)) {
                fields_->add_bare(entry);
                continue;
            }
            const bool is_own_home = entry.substr(0, slash) == "~";
            fields_->add_quoted(is_own_home ? shell_->process().text_of("HOME", unknown_part) : unknown_part);
            if (slash != std::string::npos) fields_->add_bare(entry.substr(slash));
        }
    }

    /// The grammar takes the dollar of $"text" and of $[1+2] for plain text.
    void add_part_of(const Syntax& whole, const Syntax& part, bool is_quoted) {
        if (part.kind == Kind::literal && part.text == "$" && &part != &whole.parts.back()) {
            const Syntax& next = *std::next(&part);
            if (next.kind == Kind::double_quoted && !is_quoted) return;
            if (next.kind == Kind::literal && next.text.starts_with('[')) shell_->give_up("$[ ]");
        }
        add_part(part, is_quoted);
    }

    void add_part(const Syntax& part, bool is_quoted) {
        const std::string_view text = part.text;
        switch (part.kind) {
        case Kind::word: return add_parts(part, is_quoted);
        case Kind::double_quoted:
            if (part.parts.empty()) fields_->add_quoted("");
            return add_parts(part, true);
        case Kind::assignee:
            if (has_text(text, "$")) return fields_->add_quoted(assigned_name(text) + sformat("[{}]=", unknown_part));
            return fields_->add_bare(text);
        case Kind::literal:
            if (!is_known(text)) return fields_->add_value(text, is_quoted); // in `eval`
            return is_quoted ? fields_->add_quoted(text) : fields_->add_bare(text);
        case Kind::escaped:
            if (text == "\\\n") return;
            if (is_quoted && !is_one_of(text, {"\\$", "\\`", "\\\"", "\\\\"})) return fields_->add_quoted(text);
            return fields_->add_quoted(text.substr(1));
        case Kind::single_quoted:
            if (is_quoted && has_text(text, "$")) return fields_->add_quoted(unknown_part); // as in "${A:-'$B'}"
            return fields_->add_quoted(is_quoted ? text : text.substr(1, text.size() - 2));
        case Kind::ansi_quoted:
            shell_->needs_bash("$' '");
            return fields_->add_quoted(ansi_text(text.substr(2, text.size() - 3)));
        case Kind::parameter: return add_parameter(part, is_quoted);
        case Kind::arithmetic: return fields_->add_value(result_of(part), is_quoted);
        case Kind::substitution:
        case Kind::backquoted: return fields_->add_value(output_of(part), is_quoted);
        case Kind::process: return fields_->add_quoted(unknown_part);
        default: return fields_->add_bare(unknown_words);
        }
    }

    std::string result_of(const Syntax& arithmetic) {
        const std::string expression = expression_of(*shell_, arithmetic);
        const Calculation result = calculate(*shell_, expression);
        if (result.is_wrong) shell_->state.leave(Flow::abandons_line, false);
        if (result.value) return std::to_string(*result.value);
        const bool is_drawn =
            has_stand_in(expression, StandIn::drawn) || contains(words(expression, " \t+-*/%()"), "RANDOM");
        fields_->add_quoted(is_drawn ? shell_->process().random_number() : unknown_part); // a number is one word
        return "";
    }

    std::string output_of(const Syntax& substitution) {
        const bool guessed_before = shell_->guessed;
        const std::string_view inside = substitution.text.substr(1, substitution.text.size() - 2);
        ++shell_->substitutions;
        std::string output = shell_->in_subshell([&] {
            if (!shell_->script.is_dash && shell_->state.option("inherit_errexit") != true)
                shell_->state.options.erase("errexit");
            const bool reads_file = trim(inside).starts_with('<');
            if (reads_file || (substitution.kind == Kind::backquoted && has_text(inside, "\\")))
                shell_->give_up("this substitution");
            else if (substitution.kind == Kind::backquoted)
                shell_->run_text(std::string(inside), "");
            else
                shell_->run(substitution.parts.front());
        });
        --shell_->substitutions;
        shell_->status_of_substitution = shell_->state.status;
        shell_->guessed = shell_->guessed || guessed_before;
        output.erase(output.find_last_not_of('\n') + 1);
        shell_->spend(output.size() / 256);
        return as_one_word(output);
    }

    void add_parameter(const Syntax& parameter, bool is_quoted) {
        const ParameterValue value = value_of_parameter(*shell_, parameter);
        if (value.instead != nullptr) return add_operand(*value.instead, is_quoted);
        if (!value.is_list || !fields_->splits() || (is_quoted && value.is_joined))
            return fields_->add_value(as_one_word(join(value.items, value.separator)), is_quoted);
        for (const std::string& item : value.items) {
            if (&item != &value.items.front()) fields_->end_field();
            fields_->add_value(item, is_quoted);
        }
    }

    /// The word of ${NAME:-WORD}, whose plain text is split too.
    void add_operand(const Syntax& operand, bool is_quoted) {
        if (is_quoted) fields_->add_quoted("");
        for (const Syntax& part : operand.parts) {
            const bool is_first = &part == &operand.parts.front();
            if (part.kind != Kind::literal)
                add_part(part, is_quoted);
            else if (is_first && !is_quoted && part.text.starts_with('~'))
                add_with_tildes(part.text, true, false, operand.parts.size() == 1);
            else
                fields_->add_value(part.text, is_quoted);
        }
    }

    Shell* shell_;
    Fields* fields_;
};

Field unsplit(Shell& shell, const Syntax& word, bool is_assignment) {
    Fields fields;
    if (word.kind == Syntax::Kind::double_quoted)
        Expander(shell, fields).add_parts(word, true);
    else
        Expander(shell, fields).add_word(word, is_assignment);
    return fields.take_one();
}

Strings split_and_matched(Shell& shell, const Syntax& word) {
    Fields fields(shell.process().text_of("IFS", " \t\n"));
    Expander(shell, fields).add_word(word, false);
    Strings result;
    for (const Field& field : fields.take_all())
        append(result,
               has_wildcard(field.pattern) ? expand_pattern(shell, field.pattern, field.text) : Strings{field.text});
    return result;
}

/// Expands each of the words that braces make of this one. `if_unknown` stands for them if they are not known.
Strings for_each_brace_word(Shell& shell, const Syntax& word, const std::string& if_unknown,
                            const std::function<Strings(const Syntax&)>& expand) {
    const bool has_brace = any(
        word.parts, [](const Syntax& part) { return part.kind == Syntax::Kind::literal && has_text(part.text, "{"); });
    const Truth expands = shell.state.option("braceexpand");
    if (!has_brace || expands == false) return expand(word);
    const std::optional<BraceExpansion> braces = expands ? expand_braces(word) : std::nullopt;
    if (!braces) return {if_unknown};
    shell.spend(braces->words.size() * (1 + word.text.size() / 16) / 8);
    Strings result;
    for (const Syntax& each : braces->words) append(result, expand(each));
    return result;
}

} // namespace

Strings fields_of(Shell& shell, const Syntax& word) {
    return for_each_brace_word(shell, word, unknown_words,
                               [&](const Syntax& each) { return split_and_matched(shell, each); });
}

std::string text_of(Shell& shell, const Syntax& word) { return unsplit(shell, word, false).text; }

std::string pattern_of(Shell& shell, const Syntax& word) { return unsplit(shell, word, false).pattern; }

std::string expression_of(Shell& shell, const Syntax& arithmetic) {
    Fields fields;
    Expander(shell, fields).add_parts(arithmetic, true);
    return fields.take_one().text;
}

std::string assigned_text(Shell& shell, const Syntax& word) {
    return unsplit(shell, {.parts = {word.parts.begin() + 1, word.parts.end()}}, true).text;
}

Strings declared_words(Shell& shell, const Syntax& word) {
    return for_each_brace_word(shell, word, std::string(word.parts.front().text) + unknown_part,
                               [&](const Syntax& each) { return Strings{text_of(shell, each)}; });
}

} // namespace preflight
