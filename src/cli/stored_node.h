#pragma once

#include "cli/setup.h"

namespace preflight {

/// With the profile that `Setup::profiles` chooses for it. The report holds none of its secrets.
Report judge_snapshot(Facts facts, const Setup& setup, const Options& options);
/// With the profile that `setup` has chosen for it.
Report judge_snapshot(Facts facts, const Profile& profile, const Setup& setup, const Options& options);

} // namespace preflight
