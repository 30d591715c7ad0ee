// Proves cures by applying them to the facts and judging again.
#pragma once

#include "engine/survey.h"

namespace preflight {

struct Advice {
    Environment set;
    Strings unset;
    std::map<std::string, std::uint64_t> raise;
    Strings job_wide; ///< of the names above, those on which all ranks must agree
    Strings withheld; ///< of those, the ones that other nodes may not reach: only the user can set them, for all
    std::map<std::string, std::string> costs; ///< by variable

    bool empty() const { return set.empty() && unset.empty() && raise.empty(); }
    Cure whole() const { return {set, unset, raise}; }
    /// What this node may do by itself.
    Cure safe_part() const;
};

/// Takes the findings in order, and for each the first cure after which it is gone and nothing new has come.
Advice prove_advice(const Facts& facts, const std::vector<Finding>& findings, const Standard& standard);

Facts with_cure(Facts facts, const Cure& cure);

/// A job hangs or fails if its ranks differ on such a variable.
bool is_job_wide(const std::string& name);

} // namespace preflight
