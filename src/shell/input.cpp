#include "shell/input.h"

#include "base/lists.h"
#include "nccl/variables.h"
#include "shell/assignment.h"
#include "shell/expansion.h"
#include "shell/stand_in.h"

namespace preflight {
namespace {

std::string without_leading_tabs(std::string_view text) {
    Strings lines = split(text, "\n");
    for (std::string& line : lines) line.erase(0, line.find_first_not_of('\t'));
    return join(lines, "\n");
}

struct ReadRequest {
    std::string letters;
    Strings names;
};

/// Nothing for more than -r, -a and -d '', and one name.
std::optional<ReadRequest> read_request_of(const Strings& arguments) {
    ReadRequest request;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (!word->starts_with('-')) {
            request.names.push_back(*word);
            continue;
        }
        request.letters += word->substr(1);
        if (!has_text(*word, "d")) continue;
        if (!word->ends_with('d')) return std::nullopt;
        ++word;
        if (word == arguments.end() || !word->empty()) return std::nullopt;
    }
    const bool is_plain = request.letters.find_first_not_of("rad") == std::string::npos && request.names.size() == 1 &&
                          is_variable_name(request.names.front());
    return is_plain ? std::optional(request) : std::nullopt;
}

std::string text_of_here_document(Shell& shell, const Syntax& redirection) {
    const std::string_view lines = redirection.parts.back().text;
    shell.spend(1 + lines.size() / 64);
    std::string text = redirection.parts.front().text.ends_with('-') ? without_leading_tabs(lines) : std::string(lines);
    if (is_quoted_here_document(redirection)) return text;
    std::string expanded = unknown_part;
    const Truth status = shell.state.status;
    shell.with_here_document(std::move(text), [&](const Syntax& document) {
        expanded = shell.in_subshell([&] {
            const std::string whole = text_of(shell, document);
            shell.state.output = shell.state.flow == Flow::onward ? whole : unknown_part;
        });
    });
    shell.state.status = status;
    return expanded;
}

/// False if what it reads is unknown.
bool read_known_input(Shell& shell, const Call& call) {
    const std::optional<ReadRequest> request = read_request_of(call.arguments);
    if (!request) return false;
    shell.guessed = false;
    const std::optional<std::string> input = input_of(shell, *call.syntax);
    if (!input || (has_text(*input, "\\") && !has_text(request->letters, "r"))) return false;
    const bool reads_all = has_text(request->letters, "d");
    const bool fills_array = has_text(request->letters, "a");
    const std::string line = reads_all ? *input : split(*input, "\n").front();
    const std::string separators = shell.process().text_of("IFS", " \t\n");
    const Strings items = words(line, separators);
    const bool are_blanks = separators == " \t\n" || separators == " ";
    // Empty and surplus fields have rules of their own.
    const bool is_plain =
        are_blanks || (is_known(separators) && items == split(line, separators) && (items.size() == 1 || fills_array));
    if (!is_plain || (fills_array && !is_known(line)) || (!is_known(*input) && call.syntax == shell.piped.command))
        return false;
    const std::size_t start = std::min(line.find_first_not_of(separators), line.size());
    const std::string& name = request->names.front();
    const bool is_stored = fills_array
                               ? store_array(shell, name, items)
                               : store(shell, name, line.substr(start, line.find_last_not_of(separators) + 1 - start));
    shell.state.status = is_stored && !reads_all && !input->empty();
    return true;
}

/// Only as `mapfile -t NAME`.
bool map_known_input(Shell& shell, const Call& call) {
    if (call.arguments.size() != 2 || call.arguments.front() != "-t" || !is_variable_name(call.arguments.back()))
        return false;
    shell.guessed = false;
    const std::optional<std::string> input = input_of(shell, *call.syntax);
    if (!input || !is_laid_out(*input) || shell.script.is_dash) return false;
    Strings lines = split(*input, "\n");
    if (lines.back().empty()) lines.pop_back();
    shell.state.status = store_array(shell, call.arguments.back(), lines);
    return true;
}

} // namespace

bool is_quoted_here_document(const Syntax& redirection) {
    return redirection.parts[1].text.find_first_of("'\"\\") != std::string_view::npos;
}

std::optional<std::string> written_text(Shell& shell, const std::string& path) {
    const std::string* text = lookup(shell.process().files.texts, shell.process().absolute(path));
    return text != nullptr && !text->empty() ? std::optional(*text) : std::nullopt; // a program may fill it
}

std::optional<std::string> input_of(Shell& shell, const Syntax& command) {
    const Syntax* last = nullptr;
    for (const Syntax& part : command.parts)
        if (part.kind == Syntax::Kind::redirection && starts_with_any(part.parts.front().text, {"<", "0<"}))
            last = &part;
    if (last == nullptr) return shell.piped.command == &command ? std::optional(shell.piped.text) : std::nullopt;
    if (const Syntax& word = last->parts.back(); last->parts.front().text == "<" && word.parts.size() == 1 &&
                                                 word.parts.front().kind == Syntax::Kind::process &&
                                                 word.text.starts_with('<')) {
        shell.needs_bash("<( )");
        const Truth status = shell.state.status;
        ++shell.substitutions;
        std::string output = shell.in_subshell([&] { shell.run(word.parts.front().parts.front().parts.front()); });
        --shell.substitutions;
        shell.state.status = status;
        return output;
    }
    if (last->parts.front().text == "<" && !has_text(last->parts.back().text, "(") &&
        !has_text(last->parts.back().text, "="))
        return written_text(shell, text_of(shell, last->parts.back()));
    if (last->parts.front().text == "<<<") {
        shell.needs_bash("<<<");
        return text_of(shell, last->parts.back()) + "\n";
    }
    if (last->parts.back().kind == Syntax::Kind::here_document) return text_of_here_document(shell, *last);
    return std::nullopt;
}

void run_read(Shell& shell, const Call& call) {
    if (call.name == "read" ? read_known_input(shell, call) : map_known_input(shell, call)) return;
    const std::string_view valued = call.name == "read" ? "dinNptu" : "dnOsuCc";
    Strings names;
    for (auto word = call.arguments.begin(); word != call.arguments.end(); ++word) {
        if (!word->starts_with('-')) {
            names.push_back(*word);
            continue;
        }
        if (has_text(*word, "C")) shell.give_up("a callback of " + call.name);
        const std::size_t letter = word->find_first_of(std::string(valued) + "a");
        if (letter == std::string::npos) continue;
        const bool is_last = letter + 1 == word->size();
        if ((*word)[letter] == 'a' && !is_last) names.push_back(word->substr(letter + 1));
        if ((*word)[letter] != 'a' && is_last && word + 1 != call.arguments.end()) ++word;
    }
    if (names.empty()) names = {call.name == "read" ? "REPLY" : "MAPFILE"};
    for (const std::string& name : names) forget(shell, name);
    shell.state.status.reset();
}

} // namespace preflight
