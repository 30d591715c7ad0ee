#pragma once

#include "engine/advice.h"
#include "engine/node_totals.h"
#include "engine/plan_summary.h"
#include "engine/survey.h"

namespace preflight {

enum class Verdict { pass, warn, fail };
VALUES(Verdict, "pass", "warn", "fail")

enum class Decision { go, no_go, no_go_not_enforced };

/// All that any format prints.
struct Report {
    std::string host;
    std::string label;
    std::string profile;
    Context context = Context::job;
    int nodes_checked = 1;
    std::vector<NodeTotals> snapshots; ///< with --from: each one's own, for the metrics
    PlanSummary plan;
    std::vector<Finding> findings;
    std::vector<WaivedFinding> waived; ///< moved out of `findings`: they count towards nothing
    std::vector<CheckResult> checks;
    Advice advice;
    Changes applied; ///< what --apply changed before this was judged
    Strings hints;   ///< closing lines for people
    Decision decision = Decision::go;
    bool shown_elsewhere = false; ///< another rank has already shown people the same findings

    /// Whether the job may start.
    bool go() const { return decision != Decision::no_go; }
    Verdict verdict() const;
    std::size_t count(Severity severity) const;
    std::size_t count(Status status) const;
    /// What an exporting format hands on. After --apply the report is of the cured job, and these are what cured it.
    const Changes& exports() const { return applied.empty() ? advice.automatic : applied; }
};

Report judge(const Facts& facts, const Criteria& criteria);
/// The report after this node's share of the advice, if that is a go; otherwise the report as it was.
Report judge_with_advice(const Facts& facts, const Criteria& criteria, const Report& report);

/// The findings that make it a no-go.
std::vector<Finding> blockers(const std::vector<Finding>& findings, const Criteria& criteria);
Decision decide(const std::vector<Finding>& findings, const Criteria& criteria);

} // namespace preflight
