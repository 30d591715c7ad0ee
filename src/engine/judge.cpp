#include "engine/judge.h"

namespace preflight {

std::string Report::verdict() const {
    if (count(Severity::fail) > 0) return "fail";
    return count(Severity::warn) > 0 ? "warn" : "pass";
}

std::size_t Report::count(Severity severity) const {
    return static_cast<std::size_t>(std::count_if(
        findings.begin(), findings.end(), [&](const Finding& finding) { return finding.severity == severity; }));
}

std::size_t Report::count(Status status) const {
    return static_cast<std::size_t>(
        std::count_if(checks.begin(), checks.end(), [&](const CheckResult& check) { return check.status == status; }));
}

std::vector<Finding> blockers(const std::vector<Finding>& findings, const Standard& standard) {
    if (standard.report_only) return {};
    return filtered(findings, [&](const Finding& finding) {
        if (standard.context == Context::prolog)
            return finding.severity == Severity::fail && finding.owner == Owner::node;
        return finding.severity >= (standard.strict ? Severity::warn : Severity::fail);
    });
}

Report judge(const Facts& all_facts, Standard standard) {
    const Facts facts = as_seen_from(standard.context, all_facts);
    standard.profile = adapt_to_node(standard.profile, facts);
    const Plan plan = make_plan(facts);
    Survey result = survey(facts, plan, standard);
    merge_consequences(result, *standard.catalogue);
    Report report{.host = facts.host,
                  .label = facts.label,
                  .profile = standard.profile.name,
                  .context = standard.context,
                  .plan = summarise(facts, plan, out_of_reach(Scope::job, standard.context).empty()),
                  .findings = result.findings,
                  .checks = result.checks,
                  .advice = prove_advice(facts, result.findings, standard),
                  .go = blockers(result.findings, standard).empty()};
    if (!report.go && plan.shape.spans_nodes() && facts.environment.contains("SLURM_STEP_ID"))
        report.hints.emplace_back("The other nodes will wait for this one. With `srun -K`, one no-go ends the whole "
                                  "job; with --cluster, all nodes decide together.");
    return report;
}

Report judge_with_advice(const Facts& facts, const Standard& standard, const Report& report) {
    const Cure cure = report.advice.safe_part();
    if (cure.empty()) return report;
    Report after = judge(with_cure(facts, cure), standard);
    after.applied = cure;
    return after.go ? after : report;
}

} // namespace preflight
