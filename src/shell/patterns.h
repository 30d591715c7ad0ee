// File-name patterns. In a pattern, a backslash stands before each character that was quoted.
#pragma once

#include "shell/shell.h"

namespace preflight {

/// Whether it is known, and has nothing of `extglob`.
bool is_plain_pattern(const std::string& pattern);
bool has_wildcard(std::string_view pattern);
/// The words that it becomes: the files that match, else `text` itself, and unknown where they cannot be listed.
Strings expand_pattern(Shell& shell, const std::string& pattern, const std::string& text);

} // namespace preflight
