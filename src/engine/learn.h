#pragma once

#include "engine/profile.h"

namespace preflight {

/// The profile of a good node, which that node passes. Throws Unknown if its GPUs cannot be seen.
Profile learn_profile(const Facts& facts);

} // namespace preflight
