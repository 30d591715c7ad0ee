#pragma once

#include "engine/finding.h"

namespace preflight {

/// Becomes COMMAND, with these changes. Returns 126 or 127 if it cannot, as a shell would.
int exec_command(Strings command, const Cure& changes);

} // namespace preflight
