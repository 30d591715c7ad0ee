// Launchers that count the GPUs first, and start something else if those are too few.
#pragma once

#include "facts/facts.h"

namespace preflight {

void fall_back_if_short_of_gpus(Facts& facts);

} // namespace preflight
