// Whether the GPUs can be used again after a trial was killed.
#pragma once

#include "base/text.h"
#include "os/deadline.h"

namespace preflight {

/// Waits for the killed child, if its id is given, and then for NVML to show each GPU idle and well.
/// Returns what still stands in the way at the deadline; empty if nothing does.
std::string wait_for_gpus(const Strings& uuids, int killed_child, Deadline deadline);

} // namespace preflight
