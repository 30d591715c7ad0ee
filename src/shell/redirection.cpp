#include "shell/redirection.h"

#include "base/lists.h"
#include "shell/expansion.h"
#include "shell/input.h"

namespace preflight {
namespace {

bool may_assign(std::string_view text) {
    return has_text(text, "$((") || (has_text(text, "${") && has_text(text, "="));
}

/// What the word assigns lasts for a builtin, but for a program it is made in another process.
std::string target_of(Shell& shell, const Syntax& word) {
    if (!may_assign(word.text)) return text_of(shell, word);
    std::string target;
    shell.either([&] { target = text_of(shell, word); }, [] {});
    return target;
}

/// The text itself is read by the command that takes it.
void allow_for_assignments(Shell& shell, const Syntax& redirection) {
    const Syntax& input = redirection.parts.back();
    if (!may_assign(input.text)) return;
    if (input.kind != Syntax::Kind::here_document)
        target_of(shell, input);
    else if (!is_quoted_here_document(redirection))
        shell.with_here_document(std::string(input.text),
                                 [&](const Syntax& text) { shell.either([&] { text_of(shell, text); }, [] {}); });
}

bool surely_opens(const Process& process, std::string_view arrow, const std::string& target) {
    if (arrow.ends_with('&') || target.starts_with("/dev/")) return true;
    if (!has_text(arrow, ">")) return process.has_file(target) || process.is_written_by_script(target);
    if (target.empty() || target.starts_with(unknown_part)) return false;
    const std::string folder = parent_path(process.absolute(target));
    return folder == "/tmp" || process.kind_of(folder) == FileKind::folder || process.is_written_by_script(folder);
}

void divert_output(Shell& shell, std::string_view arrow, const std::string& target, Diversion& diversion) {
    const bool is_of_output = starts_with_any(arrow, {">", "1>", "&>"});
    const bool copies = arrow.ends_with('&') || starts_with_any(target, {"/dev/stdout", "/dev/fd/"});
    if (is_of_output) diversion = {.is_diverted = true, .may_fail = diversion.may_fail};
    if (copies && target != "2" && (is_of_output || !diversion.is_diverted)) diversion.is_unknown = true;
    if (copies) return;
    Process& process = shell.process();
    const std::string* earlier = arrow == ">>" ? lookup(process.files.texts, process.absolute(target)) : nullptr;
    if (earlier != nullptr) diversion.earlier_text = *earlier;
    if (arrow == ">" || earlier != nullptr) diversion.file = target;
    process.note_written(target);
    shell.spend(process.files.paths.size() / 16);
}

} // namespace

Diversion diversion_of(Shell& shell, const Syntax& command) {
    Diversion diversion;
    for (const Syntax& part : command.parts) {
        if (part.kind != Syntax::Kind::redirection) continue;
        const std::string_view arrow = part.parts.front().text;
        if (has_text(arrow, "<<")) {
            allow_for_assignments(shell, part);
            continue;
        }
        const std::string target = target_of(shell, part.parts.back());
        const bool is_pipe = part.parts.back().find(Syntax::Kind::process) != nullptr;
        if (!is_pipe && !surely_opens(shell.process(), arrow, target)) diversion.may_fail = true;
        if (has_text(arrow, ">")) divert_output(shell, arrow, target, diversion);
    }
    return diversion;
}

} // namespace preflight
