#pragma once

#include "cli/options.h"
#include "probe/launch_share.h"

namespace preflight {

/// Prints the report and writes the --output files. Returns the exit status: 0 for a go, and 2 for a go whose report
/// could not be written, unless that must not stop the job.
int present(Report report, const Options& options, TimeBudget& budget, const LaunchShare& share = {});

/// The report alone, in the main format.
void print_report(const Report& report, const Options& options);
int no_go_status(const Report& report, const Options& options);

} // namespace preflight
