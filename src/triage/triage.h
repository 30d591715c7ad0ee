// Why did that job fail, or why is this one stuck?
#pragma once

#include "triage/diagnosis.h"

namespace preflight::triage {

/// Logs and dumps: files, folders, archives, and `-` for stdin. Throws InputError if a path does not exist, or if
/// there is no log among them.
Diagnosis triage_paths(const Strings& paths, const Progress& progress);

struct NamedBytes {
    std::string name;
    Source bytes;
};
/// The same for files in memory.
Diagnosis triage_sources(const std::vector<NamedBytes>& files);
Diagnosis triage_buffer(std::string_view file);

/// Asks RAS at HOST:PORT twice, within `timeout` seconds. Throws InputError if no job answers.
Diagnosis triage_running(const std::string& address, double timeout);

} // namespace preflight::triage
