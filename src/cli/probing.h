#pragma once

#include "cli/options.h"
#include "probe/launch_share.h"

namespace preflight {

/// This node's facts, as far as the selected checks need them, with the trials if --live asks for them.
Facts probe_as_asked(const Options& options, const Profile& profile, const LaunchShare* share = nullptr);

} // namespace preflight
