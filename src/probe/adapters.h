#pragma once

#include "facts/node.h"

namespace preflight {

using ErrorCounters = std::map<std::string, std::uint64_t>;

/// The RDMA adapters that sysfs shows.
std::vector<Adapter> read_adapters();
/// Lifetime totals. Throws Unknown if the port has none.
ErrorCounters read_error_counters(const std::string& adapter, int port);

} // namespace preflight
