#pragma once

#include "compare/comparison.h"
#include "compare/node_totals.h"
#include "report/plan_summary.h"

namespace preflight {

struct NodeDrawing;

/// A judgement, with all else that a format prints.
struct Report : Judgement {
    std::string label;
    std::optional<Foresight> foresight;
    PlanSummary plan;
    std::map<std::string, Strings> passages;    ///< the source at the findings' places, which only text shows
    std::vector<NodeTotals> snapshots;          ///< with --from: each one's own, for the metrics
    Strings hosts;                              ///< of a job's nodes, as they were heard
    std::shared_ptr<const NodeDrawing> drawing; ///< for the page of a job; one node's is made from its report
    Strings hints;                              ///< closing lines for people
    bool shown_elsewhere = false;               ///< another rank has already shown people the same findings

    /// "node07", or "3 nodes".
    std::string where() const;
};

Report report_of(Judgement judgement, const Criteria& criteria);
inline Report report_on(const Facts& facts, const Criteria& criteria) {
    return report_of(judge_node(facts, criteria), criteria);
}
/// Its plan is that of `first`, the first node's report.
Report report_on_job(Report first, const Comparison& comparison, const Criteria& criteria);

/// Slurm's option that leaves these hosts out, safe to paste into a shell. Empty if it can name none of them.
std::string exclude_option(Strings hosts);

} // namespace preflight
