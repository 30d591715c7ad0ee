#pragma once

#include "facts/node.h"

namespace preflight {

/// The tightest cap on this process's cgroup or one above it, in either layout; `unlimited` if there is none.
/// They throw Unknown if a cap is there and cannot be read.
std::uint64_t cgroup_processes();
std::uint64_t cgroup_memory();
std::uint64_t cgroup_millicores();

} // namespace preflight
