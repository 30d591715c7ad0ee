#pragma once

#include "engine/advice.h"
#include "engine/plan_summary.h"

namespace preflight {

/// All that any format prints.
struct Report {
    std::string host;
    std::string label;
    std::string profile;
    Context context = Context::job;
    int nodes_checked = 1;
    PlanSummary plan;
    std::vector<Finding> findings;
    std::vector<CheckResult> checks;
    Advice advice;
    Cure applied;  ///< what --apply changed before this was judged
    Strings hints; ///< closing lines for people
    bool go = true;
    bool shown_elsewhere = false; ///< another rank of this node has already shown people the same findings

    /// pass, warn or fail
    std::string verdict() const;
    std::size_t count(Severity severity) const;
    std::size_t count(Status status) const;
};

Report judge(const Facts& facts, Standard standard);
/// The report after this node's share of the advice, if that is a go; otherwise the report as it was.
Report judge_with_advice(const Facts& facts, const Standard& standard, const Report& report);

/// The findings that make it a no-go.
std::vector<Finding> blockers(const std::vector<Finding>& findings, const Standard& standard);

} // namespace preflight
