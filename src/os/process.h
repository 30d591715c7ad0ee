// This process's own surroundings.
#pragma once

#include <map>

#include "base/text.h"

namespace preflight {

std::map<std::string, std::string> process_environment();
void replace_environment(const std::map<std::string, std::string>& variables);
std::string host_name();
/// In a pod that is given NODE_NAME, that; otherwise the host's name.
std::string node_name();

/// The kernel's clock for the start of processes, in its ticks since the boot.
std::int64_t ticks_since_boot();
/// By that clock. Nothing if /proc does not show the process.
std::optional<std::int64_t> start_of_process(int process);

/// Keeps a file that is opened later from becoming stdin, stdout or stderr where the caller has closed one. Using it
/// still fails, and COMMAND finds it closed.
void reserve_standard_descriptors();

} // namespace preflight
