// A site's own executable as a check: facts as JSON on its stdin, findings as JSON on its stdout.
#pragma once

#include "engine/check.h"

namespace preflight {

inline constexpr std::size_t largest_program_output = 1 << 20;

/// "10-scratch_space.sh" is site.10-scratch-space.
std::string site_check_id(const std::string& file_name);

/// The check for what the executable printed, or for the way in which it failed.
Check site_check(const std::string& path, const Fact<std::string>& output);

} // namespace preflight
