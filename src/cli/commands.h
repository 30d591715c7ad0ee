// Each returns the exit status, or throws InputError.
#pragma once

#include "cli/options.h"

namespace preflight {

/// Check this node or judge snapshots; then, on a go, become COMMAND.
int run_check(const Options& options);
/// snapshot, triage, list, explain, profile and install.
int run_subcommand(const Options& options);
bool is_subcommand(const std::string& word);

} // namespace preflight
