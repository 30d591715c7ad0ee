#pragma once

#include "facts/node.h"

namespace preflight {

/// Whether any priority of this Ethernet interface has it. Both throw Unknown where the driver does not say.
bool has_ecn(const std::string& interface);
bool has_pfc(const std::string& interface);

/// The same from the kernel's answer to DCB_CMD_IEEE_GET.
bool pfc_in_reply(std::string_view reply);

} // namespace preflight
