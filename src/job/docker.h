// What the options of `docker run` grant. A compose service says the same in other words.
#pragma once

#include "job/launcher.h"

namespace preflight {

/// The options go by their long names. `has_unread`: there are more, so that no absence is sure.
ContainerSpec docker_spec(const LauncherOptions& options, Runtime runtime, bool has_unread = false);
/// SOURCE:TARGET of each folder or file of the host that they mount.
Strings docker_binds(const LauncherOptions& options);

} // namespace preflight
