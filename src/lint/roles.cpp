#include "lint/roles.h"

namespace preflight {
namespace {

/// Roles are mostly copies of each other, and then a mistake is one mistake, wherever each has it.
bool says_the_same(const Finding& one, const Finding& other) {
    const auto without_place = [](const Finding& finding) {
        std::string text = finding.message;
        if (const std::size_t at = text.find(finding.place); at != std::string::npos)
            text.erase(at, finding.place.size());
        return text;
    };
    return one.id == other.id && one.severity == other.severity && without_place(one) == without_place(other);
}

void add_role_finding(std::vector<Finding>& findings, const Finding& finding) {
    const auto same = std::ranges::find_if(findings, [&](const Finding& old) { return says_the_same(old, finding); });
    if (same == findings.end())
        findings.push_back(finding);
    else if (same->place != finding.place)
        add_once(same->evidence, "also at " + finding.place);
}

/// A check has passed only if it has for every role to which it applies.
int weight_of(Status status) {
    const std::array order = {Status::disabled, Status::not_applicable, Status::passed, Status::unknown, Status::found};
    return static_cast<int>(std::ranges::find(order, status) - order.begin());
}

} // namespace

Judgement merge_roles(std::vector<Judgement> roles, const Criteria& criteria) {
    Judgement job = std::move(roles.front());
    for (std::size_t i = 1; i < roles.size(); ++i) {
        const Judgement& role = roles[i];
        for (const Finding& finding : role.findings) add_role_finding(job.findings, finding);
        for (const WaivedFinding& waived : role.waived)
            if (!any(job.waived, [&](const WaivedFinding& old) { return says_the_same(old.finding, waived.finding); }))
                job.waived.push_back(waived);
        for (const BlindSpot& spot : role.blind_spots)
            if (!contains(mapped(job.blind_spots, &BlindSpot::missing), spot.missing)) job.blind_spots.push_back(spot);
        for (std::size_t check = 0; check < job.checks.size(); ++check)
            if (weight_of(role.checks.at(check).status) > weight_of(job.checks[check].status))
                job.checks[check] = role.checks[check];
    }
    std::vector<Finding> worst_first;
    for (const Severity severity : {Severity::fail, Severity::warn, Severity::info})
        append(worst_first, filtered(job.findings, [&](const Finding& each) { return each.severity == severity; }));
    job.findings = std::move(worst_first);
    job.decision = decide(job.findings, criteria);
    return job;
}

} // namespace preflight
