// Distributions ship {fmt} only as a shared library, so its implementation is compiled here.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include "base/text.h"

namespace preflight {

std::string vsformat(fmt::string_view pattern, fmt::format_args arguments) { return fmt::vformat(pattern, arguments); }

} // namespace preflight
