#pragma once

#include "base/text.h"

namespace preflight {

/// The paths that the bytes of an ld.so.cache give for a library name, in its order, for any machine.
Strings cached_paths(std::string_view cache, std::string_view name);

} // namespace preflight
