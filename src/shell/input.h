// Here-documents and here-strings, and what `read` makes of them.
#pragma once

#include "shell/shell.h"

namespace preflight {

/// Nothing if it comes from a file or the terminal, or from a pipe that the command shares with others.
std::optional<std::string> input_of(Shell& shell, const Syntax& command);
/// Also `mapfile`.
void run_read(Shell& shell, const Call& call);
/// Then nothing in it is expanded.
bool is_quoted_here_document(const Syntax& redirection);
/// Of a file that the script has written, such as its list of hosts.
std::optional<std::string> written_text(Shell& shell, const std::string& path);

} // namespace preflight
