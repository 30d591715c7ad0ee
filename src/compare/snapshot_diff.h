// What differs between two snapshots, the most telling first.
#pragma once

#include "compare/counters.h"
#include "compare/snapshot_outline.h"

namespace preflight {

struct SnapshotChange {
    Section section = Section::plan;
    std::string name;
    Strings devices;                 ///< all that changed in this way
    std::optional<std::string> good; ///< none if it is absent or unset there
    std::optional<std::string> bad;
    std::string note; ///< where a variable was set, or a finding's message
};

/// One snapshot knows it and the other does not, so it may have changed unseen.
struct Uncompared {
    std::string name;
    std::string reason;
};

struct DiffSide {
    NodeTotals totals;
    Verdict verdict = Verdict::pass;
};

struct SnapshotDiff {
    DiffSide good;
    DiffSide bad;
    std::vector<SnapshotChange> changes; ///< in the order of the sections
    std::vector<Uncompared> uncompared;
    std::vector<Growth> growth; ///< only between two snapshots of one host

    /// Counters also grow a little on sound hardware.
    bool is_same() const { return changes.empty() && !any(growth, &Growth::is_alarming); }
};

SnapshotDiff diff_snapshots(const Judgement& good, const Judgement& bad);

} // namespace preflight
