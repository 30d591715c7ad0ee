// `test`, `[ ]`, `[[ ]]` and the patterns of `case`.
#pragma once

#include "shell/shell.h"

namespace preflight {

Truth matches_pattern(const ShellState& state, const std::string& pattern, const std::string& text);
/// The expanded words of `[ ]`.
Truth evaluate_test(const ShellState& state, const Strings& words);
Truth evaluate_double_brackets(Shell& shell, const Syntax& test);

} // namespace preflight
