// Which lines can be the cause, and which of them came first.
#pragma once

#include "triage/ranks.h"

namespace preflight::triage {

struct Suspect {
    const Event* event = nullptr;
    Place place;
    Role role = Role::cause; ///< the signature's, or a weaker one if other lines explain this one
    bool survived = false;   ///< its writer went on working

    bool waits() const { return role == Role::link || role == Role::timeout || role == Role::lost; }
    bool proves_failure() const { return role <= Role::ending && role != Role::hint; }
};

/// One for each event, in the order of the logs.
std::vector<Suspect> weigh_events(const Record& record, const Ranks& ranks);
/// Null if the list is empty.
const Suspect* prime_suspect(const std::vector<const Suspect*>& suspects);

} // namespace preflight::triage
