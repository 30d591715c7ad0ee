#pragma once

#include <map>
#include <string>
#include <string_view>

namespace preflight {

/// The data files that the build put into the binary, by their path in the source tree.
const std::map<std::string, std::string_view>& built_in_files();

} // namespace preflight
