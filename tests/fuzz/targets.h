#pragma once

#include <map>
#include <string>

namespace preflight {

/// One for each parser that we wrote, by name. On any input it returns: a refusal is not a fault.
const std::map<std::string, void (*)(const std::string&)>& fuzz_targets();

} // namespace preflight
