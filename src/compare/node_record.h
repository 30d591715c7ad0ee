// What a fleet keeps of one snapshot.
#pragma once

#include "compare/build.h"
#include "compare/counters.h"
#include "compare/node_totals.h"
#include "compare/traits.h"

namespace preflight {

/// From best to worst. A node is `unknown` if nothing was found, and its snapshot lacks the hardware.
enum class Standing { pass, unknown, warn, fail };
VALUES(Standing, "pass", "unknown", "warn", "fail")

inline Standing standing_of(Severity severity) {
    if (severity == Severity::info) return Standing::pass;
    return severity == Severity::fail ? Standing::fail : Standing::warn;
}

struct NodeRecord {
    NodeTotals totals;
    Standing standing = Standing::pass;
    std::string why_unknown;
    Build build;
    std::string gpu_model;
    TraitValues values;
    CounterReadings counters;
    std::map<std::string, std::optional<Severity>> severities; ///< its profile's
    std::vector<Finding> findings;                             ///< without the notes that ask for nothing
    std::vector<WaivedFinding> waived;
    Strings unknown_checks;
};

/// Pure, so any thread may call it.
NodeRecord make_record(const Judgement& judgement, const Profile& profile);

} // namespace preflight
