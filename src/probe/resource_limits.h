#pragma once

#include "facts/node.h"

namespace preflight {

std::map<std::string, Limit> read_resource_limits();
/// Sets this process's soft limit, by its name in `read_resource_limits`. False leaves the cause in errno.
bool set_soft_limit(const std::string& name, std::uint64_t value);

} // namespace preflight
