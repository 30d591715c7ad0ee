// Here-documents and here-strings, and what `read` makes of them.
#include <utility>

#include "base/lists.h"
#include "job/shell/shell.h"
#include "nccl/variables.h"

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

} // namespace

std::string Shell::text_of_here_document(const Syntax& redirection) {
    const std::string_view lines = redirection.parts.back().text;
    spend(1 + lines.size() / 64);
    std::string text = redirection.parts.front().text.ends_with('-') ? without_leading_tabs(lines) : std::string(lines);
    const bool is_quoted = redirection.parts[1].text.find_first_of("'\"\\") != std::string_view::npos;
    if (is_quoted) return text;
    Script& document = scripts_.emplace_back(Script{std::move(text)});
    document.parsed = parse_here_document(document.text);
    if (document.parsed.error_line != 0) return unknown_part;
    document.parsed.commands.kind = Kind::double_quoted;
    const std::string outer_path = std::exchange(whole_path_, ""); // its lines have numbers of their own
    std::string expanded = in_subshell([&] {
        const std::string whole = join(fields_of(document.parsed.commands), " ");
        state_.output = state_.flow == Flow::onward ? whole : unknown_part;
    });
    whole_path_ = outer_path;
    return expanded;
}

/// Nothing if it comes from a file, a pipe or the terminal.
std::optional<std::string> Shell::input_of(const Syntax& command) {
    const Syntax* last = nullptr;
    for (const Syntax& part : command.parts)
        if (part.kind == Kind::redirection && part.parts.front().text.starts_with('<')) last = &part;
    if (last == nullptr) return std::nullopt;
    if (last->parts.front().text == "<<<") return text_of(last->parts.back()) + "\n";
    if (last->parts.back().kind == Kind::here_document) return text_of_here_document(*last);
    return std::nullopt;
}

/// False if what it reads is unknown.
bool Shell::read_input(const Strings& arguments, const Syntax& command) {
    const std::optional<ReadRequest> request = read_request_of(arguments);
    if (!request) return false;
    guessed_ = false;
    const std::optional<std::string> input = input_of(command);
    if (!input || (has_text(*input, "\\") && !has_text(request->letters, "r"))) return false;
    const bool reads_all = has_text(request->letters, "d");
    const std::string line = reads_all ? *input : split(*input, "\n").front();
    const std::string separators = here().text_of("IFS", " \t\n");
    Strings items = words(line, separators);
    if (separators == " \t\n" || separators == " ") {
        const std::size_t start = std::min(line.find_first_not_of(separators), line.size());
        if (!has_text(request->letters, "a"))
            items = {line.substr(start, line.find_last_not_of(separators) + 1 - start)};
    } else if (!is_known(separators) || items != split(line, separators) ||
               (items.size() > 1 && !has_text(request->letters, "a"))) {
        return false; // empty and surplus fields have rules of their own
    }
    store(request->names.front(), items);
    state_.status = !reads_all && !input->empty();
    return true;
}

} // namespace preflight
