#pragma once

#include <set>

#include "compare/cluster_facts.h"
#include "engine/check.h"

namespace preflight {

/// A node is at fault if nothing reaches it, or it reaches nothing, with two or more partners that others get on with.
/// For any other broken path both ends are named.
inline Strings nodes_at_fault(const std::vector<PathTrial>& trials) {
    struct Tally {
        int tried = 0;
        int failed = 0;
        bool is_hopeless() const { return tried > 1 && failed == tried; }
    };
    std::map<std::string, Tally> inward;
    std::map<std::string, Tally> outward;
    for (const PathTrial& trial : trials)
        for (Tally* tally : {&inward[trial.to], &outward[trial.from]}) {
            ++tally->tried;
            tally->failed += trial.result != PathResult::works ? 1 : 0;
        }
    std::set<std::string> blamed;
    for (const PathTrial& trial : trials) {
        if (trial.result == PathResult::works) continue;
        const bool target = inward[trial.to].is_hopeless();
        const bool source = outward[trial.from].is_hopeless();
        if (target || !source) blamed.insert(trial.to);
        if (source || !target) blamed.insert(trial.from);
    }
    return {blamed.begin(), blamed.end()};
}

inline std::vector<PathTrial> broken(const std::vector<PathTrial>& trials) {
    return filtered(trials, [](const PathTrial& trial) { return trial.result != PathResult::works; });
}

} // namespace preflight
