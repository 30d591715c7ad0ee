// The rules and executables of --checks-dir.
#pragma once

#include <functional>

#include "site/rulebook.h"

namespace preflight {

enum class EntryKind { dead_link, not_a_file, executable, script, plain };
VALUES(EntryKind, "dead-link", "not-a-file", "executable", "script", "plain")

/// What sorting a folder needs from the machine. Each throws InputError.
struct FolderSources {
    std::function<Strings(const std::string& folder)> list;
    std::function<EntryKind(const std::string& path)> kind_of; ///< a `script` starts with #! and may not be run
    std::function<std::string(const std::string& path)> read_file;
    std::function<void(const std::string& path)> require_safe_to_run;
};

struct SiteChecks {
    Strings programs;
    std::vector<UnreadInput> unread; ///< files that look like checks and could not be used
};

/// Adds the folders' checks to the catalogue, where the executables have not yet run. A bad file throws InputError, or
/// with `goes_on` is only noted as unread.
SiteChecks load_site_checks(const Strings& folders, const FolderSources& sources, bool goes_on, Rulebook& catalogue);

} // namespace preflight
