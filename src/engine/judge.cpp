#include "engine/judge.h"

#include "engine/automatic.h"
#include "engine/consequences.h"
#include "engine/prices.h"
#include "engine/waiving.h"

namespace preflight {

Verdict Judgement::verdict() const {
    if (count(Severity::fail) > 0) return Verdict::fail;
    return count(Severity::warn) > 0 ? Verdict::warn : Verdict::pass;
}

std::size_t Judgement::count(Severity severity) const {
    return static_cast<std::size_t>(std::count_if(
        findings.begin(), findings.end(), [&](const Finding& finding) { return finding.severity == severity; }));
}

std::size_t Judgement::count(Status status) const {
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

Judgement judge_node(Facts all_facts, const Criteria& criteria) {
    const auto node = std::make_shared<const PlannedNode>(criteria.context, std::move(all_facts));
    const Survey unmerged = survey(node->facts, node->plan, criteria);
    Survey result = unmerged;
    std::vector<WaivedFinding> waived = take_waived(result, criteria, node->facts, node->plan);
    if (criteria.policy().judges(Scope::job))
        price_alarms(result.findings, node->facts, node->plan, *criteria.catalogue);
    merge_consequences(result, *criteria.catalogue);
    Advice advice = advise(node->facts, node->plan, unmerged, result.findings, criteria);
    price_advice(advice, node->facts, node->plan);
    return {.node = node,
            .host = node->facts.host,
            .profile = criteria.profile.name,
            .context = criteria.context,
            .findings = result.findings,
            .waived = std::move(waived),
            .checks = std::move(result.checks),
            .blind_spots = blind_spots_of(node->facts, node->plan, criteria),
            .advice = std::move(advice),
            .decision = decide(result.findings, criteria)};
}

Judgement judge_with_advice(const Facts& facts, const Criteria& criteria, const Judgement& before) {
    const Changes& changes = before.advice.automatic;
    const auto explained = [&](Judgement chosen) {
        chosen.not_applied = why_not_applied(facts, chosen.findings, chosen.advice, chosen.applied, criteria);
        return chosen;
    };
    if (changes.empty()) return explained(before);
    Judgement after = judge_node(with_cure(facts, combined(changes)), criteria);
    after.applied = changes;
    // The other nodes make a job-wide change too, so this one must not start without it.
    return explained(after.go() || (before.go() && any(changes, &Change::is_job_wide)) ? after : before);
}

} // namespace preflight
