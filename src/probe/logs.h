#pragma once

#include "facts/node.h"

namespace preflight {

/// From a record of /dev/kmsg, if it is of a kind that the checks read.
std::optional<KernelEvent> read_kernel_event(std::string_view record, std::int64_t uptime_seconds);

} // namespace preflight
