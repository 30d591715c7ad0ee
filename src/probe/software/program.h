#pragma once

#include "facts/software.h"
#include "probe/request.h"

namespace preflight {

/// The executable whose NCCL matters: a script's interpreter, or for a shell the Python on PATH. Fills in the path, the
/// source and `python`.
Program find_program(const ProbeRequest& request);

/// The executable that a shell would start for this name; empty if there is none.
std::string find_executable(const std::string& name, const Environment& environment);

} // namespace preflight
