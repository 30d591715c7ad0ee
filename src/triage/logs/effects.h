#pragma once

#include "triage/logs/suspects.h"

namespace preflight::triage {

/// Gives a weaker role to each line that an earlier one explains: a timeout after Ctrl-C, an abort after a timeout.
void demote_effects(std::vector<Suspect>& suspects);

} // namespace preflight::triage
