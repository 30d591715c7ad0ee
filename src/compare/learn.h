#pragma once

#include "engine/catalogue.h"
#include "site/profiles.h"

namespace preflight {

/// The profile of a good node, which that node passes. Throws Unknown if its GPUs cannot be seen.
Profile learn_profile(const Facts& facts);

/// The node's failures, and those of its warnings that tell of missing or degraded hardware.
std::vector<Finding> faults_not_to_learn(const Facts& facts, const Catalogue& catalogue);

} // namespace preflight
