#include "engine/judge.h"

#include "engine/automatic.h"
#include "engine/consequences.h"
#include "engine/waiving.h"

namespace preflight {

Verdict Report::verdict() const {
    if (count(Severity::fail) > 0) return Verdict::fail;
    return count(Severity::warn) > 0 ? Verdict::warn : Verdict::pass;
}

std::size_t Report::count(Severity severity) const {
    return static_cast<std::size_t>(std::count_if(
        findings.begin(), findings.end(), [&](const Finding& finding) { return finding.severity == severity; }));
}

std::size_t Report::count(Status status) const {
    return static_cast<std::size_t>(
        std::count_if(checks.begin(), checks.end(), [&](const CheckResult& check) { return check.status == status; }));
}

std::vector<Finding> blockers(const std::vector<Finding>& findings, const Criteria& criteria) {
    if (criteria.report_only) return {};
    return filtered(findings, [&](const Finding& finding) {
        if (criteria.policy().drains_node) return finding.severity == Severity::fail && finding.owner == Owner::node;
        return finding.severity >= (criteria.strict ? Severity::warn : Severity::fail);
    });
}

Decision decide(const std::vector<Finding>& findings, const Criteria& criteria) {
    if (!blockers(findings, criteria).empty()) return Decision::no_go;
    const Severity enough = criteria.strict && !criteria.policy().drains_node ? Severity::warn : Severity::fail;
    const bool would_stop = any(findings, [&](const Finding& finding) { return finding.severity >= enough; });
    return would_stop ? Decision::no_go_not_enforced : Decision::go;
}

Report judge(const Facts& all_facts, const Criteria& criteria) {
    const Facts facts = as_seen_from(criteria.context, all_facts);
    const Plan plan = make_plan(facts);
    Survey result = survey(facts, plan, criteria);
    const Survey unmerged = result;
    std::vector<WaivedFinding> waived = take_waived(result, criteria, facts, plan);
    merge_consequences(result, *criteria.catalogue);
    Report report{.host = facts.host,
                  .label = facts.label,
                  .profile = criteria.profile.name,
                  .context = criteria.context,
                  .plan =
                      summarise(facts, plan, criteria.policy().judges(Scope::job), criteria.profile.multicast_slots),
                  .findings = result.findings,
                  .waived = std::move(waived),
                  .checks = result.checks,
                  .advice = advise(facts, plan, unmerged, result.findings, criteria),
                  .decision = decide(result.findings, criteria)};
    if (!report.go() && plan.shape.spans_nodes() && facts.environment.contains("SLURM_STEP_ID"))
        report.hints.emplace_back("The other nodes will wait for this one. With `srun -K`, one no-go ends the whole "
                                  "job; with --cluster, all nodes decide together.");
    return report;
}

Report judge_with_advice(const Facts& facts, const Criteria& criteria, const Report& report) {
    const Changes& changes = report.advice.automatic;
    if (changes.empty()) return report;
    Report after = judge(with_cure(facts, combined(changes)), criteria);
    after.applied = changes;
    // The other nodes make a job-wide change too, so this one must not start without it.
    return after.go() || (report.go() && any(changes, &Change::is_job_wide)) ? after : report;
}

} // namespace preflight
