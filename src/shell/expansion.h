// From a script's words to a command's arguments.
#pragma once

#include "shell/shell.h"

namespace preflight {

/// With braces, splitting and file names.
Strings fields_of(Shell& shell, const Syntax& word);
/// With none of those.
std::string text_of(Shell& shell, const Syntax& word);
std::string pattern_of(Shell& shell, const Syntax& word);
/// The inside of (( )).
std::string expression_of(Shell& shell, const Syntax& arithmetic);
/// What follows the = of an assignment.
std::string assigned_text(Shell& shell, const Syntax& word);
/// NAME=VALUE as an argument of `export`, where only braces can make several of it.
Strings declared_words(Shell& shell, const Syntax& word);

/// Whether bash gives the variable a value by itself.
bool is_shells_own(const std::string& name);

} // namespace preflight
