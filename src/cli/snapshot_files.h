// Reads the files of snapshots that the user names, a line at a time.
#pragma once

#include "cli/snapshot_splitter.h"
#include "os/deadline.h"

namespace preflight {

void each_snapshot_text(const Strings& paths, TimeBudget& budget, const std::function<void(SnapshotText)>& take);

} // namespace preflight
