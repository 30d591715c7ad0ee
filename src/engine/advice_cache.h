// Advice that was worked out for earlier nodes, so that a thousand nodes with one fault need not each search for it.
#pragma once

#include "engine/advice.h"

namespace preflight {

inline bool is_curable_alarm(const Finding& finding) { return finding.is_alarm() && !finding.cures.empty(); }

class AdviceCache {
public:
    /// For a node with just these alarms and possible cures; null if there was none. It must still be proved.
    const Advice* find(const std::vector<Finding>& findings) const;
    void add(const std::vector<Finding>& findings, const Advice& advice);

private:
    struct Entry {
        std::vector<Finding> alarms;
        Advice advice;
    };

    std::vector<Entry> known_;
};

} // namespace preflight
