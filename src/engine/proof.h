// Proves cures by applying them to the facts and judging again.
#pragma once

#include "engine/advice.h"
#include "engine/survey.h"

namespace preflight {

/// Facts that change one proved cure at a time.
class Proof {
public:
    using Planner = std::function<Plan(const Facts&)>;
    /// A further test of a change, which is given the facts before and after it.
    using Veto = std::function<bool(const Facts& before, const Facts& after)>;

    Proof(Facts facts, const Criteria& criteria)
        : Proof(std::move(facts), criteria, make_plan, OldUnknowns::tolerated) {}
    /// For facts that leave the node out. There, a check that cannot look any more may find something on a real one.
    static Proof for_any_node(Facts job, const Criteria& criteria, Planner planner) {
        return {std::move(job), criteria, std::move(planner), OldUnknowns::refused};
    }

    /// Makes the change if its finding then goes, nothing new comes and no check goes blind.
    bool try_change(const Change& change, const Veto& veto = {});
    /// Takes the findings in order, and for each the first cure that can be proved.
    void cure_all();

    const Changes& changes() const { return changes_; }

private:
    /// Whether a cure may bring a check into play that needs what was unreadable all along.
    enum class OldUnknowns { tolerated, refused };

    Proof(Facts facts, const Criteria& criteria, Planner planner, OldUnknowns old_unknowns);

    OldUnknowns old_unknowns_;
    const Criteria* asked_;
    Criteria everything_; ///< a cure must not break what the user chose not to look at
    Planner planner_;
    Facts facts_;
    Survey survey_;
    Changes changes_;
};

/// Whether the changes, made all at once, meet the terms of `Proof::try_change`. `unmerged` is the facts' survey.
bool hold_together(const Changes& changes, const Facts& facts, const Survey& unmerged, const Criteria& criteria);

/// Whether `after` has a finding that `before` lacks, on any subject or node, or has one at a higher severity.
bool has_new_finding(const std::vector<Finding>& before, const std::vector<Finding>& after);

} // namespace preflight
