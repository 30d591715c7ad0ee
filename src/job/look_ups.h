// The programs that a script asks about its node and its job. Their answers come from the facts.
#pragma once

#include "job/launch.h"

namespace preflight {

/// What the line prints. Nothing if it is no such question, or only running it would tell.
std::optional<std::string> answer_look_up(const Process& shell, const Strings& line);

/// Stands for any address of the host, and for its full name.
std::string address_of(const std::string& host);

} // namespace preflight
