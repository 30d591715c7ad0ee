// Entering a virtual environment or a conda environment.
#pragma once

#include "shell/process.h"

namespace preflight {

void enter_venv(Process& process, const std::string& prefix);
/// By its name or its folder. False if there is none, and then nothing has changed.
bool enter_conda_environment(Process& process, const std::string& name, const std::string& root = "");

} // namespace preflight
