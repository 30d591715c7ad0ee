// Follows a path one name at a time, to learn whether another user has a say in where it leads.
#pragma once

#include "os/files.h"

namespace preflight {

/// Where a path ends. The folder is held open, so nothing that is renamed afterwards changes the place.
struct PathEnd {
    Descriptor folder;
    std::string name;          ///< it need not exist
    bool is_proc_link = false; ///< such as /proc/self/fd/1; no other link is left to follow
    std::string weak_folder;   ///< the first on the way that another user can change; empty if there is none
    std::string weak_end;      ///< the file itself, if another user can change it
};

/// Root follows no link that another user controls, and nobody follows a stranger's link in a folder such as /tmp.
/// Throws Unknown for such a link, or if a folder on the way cannot be entered. It may block.
PathEnd walk_path(const std::string& path);

} // namespace preflight
