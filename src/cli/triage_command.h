#pragma once

#include "cli/options.h"

namespace preflight {

/// `triage LOG...`: 1 if the logs show a failure, else 0. Throws InputError.
int run_triage(const Options& options);

} // namespace preflight
