// Following a job into a container or a pod.
#pragma once

#include "job/launch.h"

namespace preflight {

/// From here on only the mounts can be read, and the image may beat each variable that is set by now. So call this
/// first, then set those that the container's line or spec gives, and then follow its command.
void enter_container(Launch& launch, ContainerSpec spec, std::vector<Mount> mounts = {});
/// Reads the command that starts at the next word. If there is none, the image decides what runs.
void follow_in_container(Launch& launch);
/// The words that a well-known image puts before its arguments. None for any other.
Strings entrypoint_of(const std::string& image);

/// Of SOURCE[:TARGET[:FLAGS]] each. Those that cannot be read are left out.
std::vector<Mount> mounts_in(const Launch& launch, const Strings& binds);
/// NAME=VALUE sets it. A bare NAME, or a prefix with a star, takes it from the caller.
void pass_variable(Launch& launch, const Process& caller, const std::string& item, const std::string& place = "");
/// A line of the file for each item.
void pass_variables_in_file(Launch& launch, const Process& caller, const std::string& path, bool takes_quotes);

} // namespace preflight
