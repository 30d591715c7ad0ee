// From a failed job's logs to its cause.
#pragma once

#include <functional>

#include "triage/diagnosis.h"

namespace preflight::triage {

using Progress = std::function<void(const std::string& file, std::uint64_t bytes_so_far)>;

/// Files, folders, and `-` for stdin. Throws InputError, which names the file.
Diagnosis triage_paths(const Strings& paths, const Progress& progress);
/// One log in memory. Throws InputError if its compression cannot be undone.
Diagnosis triage_buffer(std::string_view log);

} // namespace preflight::triage
