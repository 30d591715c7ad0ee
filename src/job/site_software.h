// The commands with which a script chooses its software: modules, conda, virtual environments and installers.
#pragma once

#include <functional>

#include "shell/process.h"

namespace preflight {

/// A site defines these as functions, which run a program's output.
bool is_software_function(const std::string& name);
/// Its output, if the line is such a command.
std::optional<std::string> choose_software(Process& shell, const Strings& line);
/// `follow_file` reads the file as a script. False if what it does stays unknown.
bool source_software(Process& shell, const Strings& arguments, const std::function<bool()>& follow_file);

/// Whether a line that is not run may change a variable that is set.
bool is_exposed_to(const std::string& name, Reach reach);
/// Whether one of those so far may have set a variable that seems unset.
bool may_have_been_set(const Process& shell, const std::string& name);

} // namespace preflight
