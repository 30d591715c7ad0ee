// Which cures --live tries after a fault, and in what order.
#pragma once

#include "engine/criteria.h"

namespace preflight {

inline constexpr int most_cures = 8;

/// Whether a copy went wrong between GPUs for which this plan has P2P.
bool has_bad_copy(const Trials& trials, const Plan& plan);

/// The cheapest first, each with no result yet. Only those that turn off something which the trial used.
std::vector<CureTrial> cures_to_try(const Facts& facts, const Plan& plan, const Trials& so_far,
                                    const Criteria& criteria);

/// Its variable wins even over COMMAND's own, so that the report can say what would work.
Facts facts_with(Facts facts, const CureTrial& cure);

} // namespace preflight
