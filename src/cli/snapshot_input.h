#pragma once

#include <functional>

#include "cli/options.h"

namespace preflight {

/// Reads the snapshots of --from one at a time, with the job's shape from the options where they give one. A file holds
/// one in any layout, or one on each line, after any prefix that clush or a launcher added. Throws InputError.
void each_snapshot(const Options& options, const std::function<void(Facts)>& take);

} // namespace preflight
