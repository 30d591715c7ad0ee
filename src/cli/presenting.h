#pragma once

#include "cli/options.h"
#include "engine/judge.h"
#include "probe/launch_share.h"

namespace preflight {

/// Prints the report and writes the --output files. Returns the exit status: 0 for a go, and 2 for a go whose report
/// could not be written.
int present(const Report& report, const Options& options, const LaunchShare& share);

} // namespace preflight
