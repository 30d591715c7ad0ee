// Giving variables their values and attributes.
#pragma once

#include "shell/arithmetic.h"
#include "shell/shell.h"

namespace preflight {

/// Of NAME, NAME=..., NAME+=... or NAME[INDEX]...
std::string assigned_name(std::string_view text);

/// These three are false if the variable is read-only.
bool store(Shell& shell, const std::string& name, const std::string& value);
bool store_array(Shell& shell, const std::string& name, Strings items);
/// A word of the script, which starts with NAME=.
bool assign(Shell& shell, const Syntax& word);

/// The variable gets a value that only running would give. `target` may be an item of an array, or unknown itself.
void forget(Shell& shell, const std::string& target);
void set_exported(Shell& shell, const std::string& name, bool is_exported);
Strings items_of_array(Shell& shell, const Syntax& array);
/// For an expression that bash may or may not evaluate: whatever it would assign becomes unknown.
void perhaps_calculate(Shell& shell, const std::string& expression);
/// With the shell's variables, which it may change.
Calculation calculate(Shell& shell, const std::string& expression);

/// `export`, `declare`, `typeset`, `local` and `readonly`.
bool is_declaration(std::string_view name);
void run_declaration(Shell& shell, const Call& call);
void run_unset(Shell& shell, const Call& call);

} // namespace preflight
