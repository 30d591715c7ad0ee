#include "engine/consequences.h"

#include <limits>
#include <numeric>

namespace preflight {
namespace {

bool is_covered(const Subject& subject, const Subjects& by) {
    return any(by, [&](const Subject& other) { return other.covers(subject); });
}

/// What is odd about a variable is evidence for the harm that it does.
bool is_evidence_for(const Finding& finding, const Finding& harm) {
    return is_about_variables(finding.id) && !is_about_variables(harm.id);
}

bool accounts_for(const Finding& cause, const Finding& finding, const Subject& subject, const Catalogue& catalogue) {
    if (cause.id == finding.id || cause.severity < finding.severity) return false;
    // Among several nodes, a cause explains only what is found on its own.
    if (!std::includes(cause.nodes.begin(), cause.nodes.end(), finding.nodes.begin(), finding.nodes.end()))
        return false;
    const Check* check = catalogue.find(finding.id);
    const Check* causing = catalogue.find(cause.id);
    if (check != nullptr && causing != nullptr && causing->is_among(check->caused_by))
        return is_covered(subject, cause.subjects) || is_covered(subject, cause.affects);
    return is_evidence_for(finding, cause) && is_covered(subject, cause.subjects);
}

/// The cause of its first subject, if each has one.
const Finding* cause_of(const Finding& finding, const std::vector<Finding>& findings, const Catalogue& catalogue) {
    const Finding* first_cause = nullptr;
    for (const Subject& subject : finding.subjects) {
        const Finding* cause =
            first(findings, [&](const Finding& other) { return accounts_for(other, finding, subject, catalogue); });
        if (cause == nullptr) return nullptr;
        if (first_cause == nullptr) first_cause = cause;
    }
    return first_cause;
}

/// The worst first, and then the dearest. A failure that has no price stops the job, so it leads.
bool comes_before(const Finding& one, const Finding& other) {
    if (one.severity != other.severity) return one.severity > other.severity;
    const auto weight = [](const Finding& finding) {
        if (finding.price) return finding.price->gain();
        return finding.severity == Severity::fail ? std::numeric_limits<double>::max() : 0;
    };
    return weight(one) > weight(other);
}

} // namespace

std::vector<std::size_t> root_causes(const std::vector<Finding>& findings, const Catalogue& catalogue,
                                     bool (*may_go)(const std::string&)) {
    std::vector<std::size_t> shown_as(findings.size());
    std::iota(shown_as.begin(), shown_as.end(), 0);
    for (std::size_t i = 0; i < findings.size(); ++i) {
        if (may_go != nullptr && !may_go(findings[i].id)) continue;
        const Finding* cause = cause_of(findings[i], findings, catalogue);
        if (cause == nullptr) continue;
        const std::size_t root = shown_as[static_cast<std::size_t>(cause - findings.data())];
        std::replace(shown_as.begin(), shown_as.end(), i, root);
    }
    return shown_as;
}

void explain_found(Survey& result, const std::string& id, const std::string& reason) {
    for (CheckResult& check : result.checks)
        if (check.id == id && check.status == Status::found) check.reason = reason;
}

void merge_consequences(Survey& result, const Catalogue& catalogue, bool (*may_go)(const std::string&)) {
    std::vector<Finding>& findings = result.findings;
    const std::vector<std::size_t> shown_as = root_causes(findings, catalogue, may_go);
    for (std::size_t i = 0; i < findings.size(); ++i) {
        if (shown_as[i] == i) continue;
        Finding& cause = findings[shown_as[i]];
        if (is_about_variables(findings[i].id)) cause.evidence.push_back(findings[i].message);
        explain_found(result, findings[i].id, "reported as " + cause.id);
    }
    std::vector<Finding> causes;
    for (std::size_t i = 0; i < findings.size(); ++i)
        if (shown_as[i] == i) causes.insert(std::ranges::upper_bound(causes, findings[i], comes_before), findings[i]);
    findings = std::move(causes);
}

} // namespace preflight
