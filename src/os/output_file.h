#pragma once

#include <optional>

#include "base/text.h"

namespace preflight {

// These follow links as `walk_path` does. They may block, and they throw InputError, which names the file.

/// All or nothing, by rename; in place where the path is a device, a pipe or a mount point. Without `mode`, a file that
/// exists keeps its owner and permissions.
void write_output(const std::string& path, const std::string& text, std::optional<unsigned> mode = std::nullopt);
/// Unless it exists.
void make_folder(const std::string& path, unsigned mode);

} // namespace preflight
