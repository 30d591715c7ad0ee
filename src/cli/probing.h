#pragma once

#include "cli/options.h"
#include "probe/launch_share.h"

namespace preflight {

/// This node's facts, as far as the selected checks need them, with the trials if --live asks for them.
/// `profile` is first called while the probes run, so that loading it costs no time.
Facts probe_as_asked(const Options& options, const std::function<const Profile&()>& profile,
                     const LaunchShare* share = nullptr);

} // namespace preflight
