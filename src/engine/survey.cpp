#include "engine/survey.h"

namespace preflight {
namespace {

Outcome run_check(const Check& check, const Input& in, const Standard& standard) {
    const std::string* severity = lookup(in.profile.severities, check.id);
    if (!standard.selects(check.id)) return {Status::disabled, "it was not selected"};
    if (severity != nullptr && *severity == "off") return {Status::disabled, "the profile turns it off"};
    if (std::string why = out_of_reach(check.scope, standard.context); !why.empty()) return not_applicable(why);
    const Fact<Outcome> outcome = attempt([&] { return check.run(in); });
    if (!outcome.known()) return {Status::unknown, outcome.reason()};

    std::vector<Finding> findings = outcome->findings;
    if (findings.empty()) return *outcome;
    if (standard.context == Context::prolog)
        std::erase_if(findings, [](const Finding& finding) { return finding.owner == Owner::job; });
    if (findings.empty()) return not_applicable("what it found depends on the job");
    for (Finding& finding : findings) {
        finding.id = check.id;
        std::sort(finding.nodes.begin(), finding.nodes.end());
        finding.nodes.erase(std::unique(finding.nodes.begin(), finding.nodes.end()), finding.nodes.end());
        for (const Severity level : {Severity::info, Severity::warn, Severity::fail})
            if (severity != nullptr && *severity == name_of(level)) finding.severity = level;
        for (const Rule* rule : rules_reported_by(check.id, in))
            finding.evidence.push_back(sformat("{}: {} ({})", rule->id, rule->summary, join(rule->sources)));
    }
    return findings;
}

Finding could_not_look(const CheckResult& result) {
    return {.severity = Severity::fail,
            .message = sformat("This check is required, and it could not look: {}.", result.reason),
            .fix = "remove the obstacle, or take the check out of --require",
            .id = result.id};
}

Survey run_checks(const Input& in, const Standard& standard) {
    Survey result;
    for (const Check& check : standard.catalogue->checks()) {
        if (in.cluster != nullptr && family_of(check.id) != "cluster") continue;
        const Outcome outcome = run_check(check, in, standard);
        result.checks.push_back({check.id, outcome.status, outcome.reason});
        append(result.findings, outcome.findings);
        if (outcome.status == Status::unknown && is_named(check.id, standard.require))
            result.findings.push_back(could_not_look(result.checks.back()));
    }
    return result;
}

bool explains(const Finding& cause, const Finding& finding, const Catalogue& catalogue) {
    if (cause.id == finding.id || cause.severity < finding.severity) return false;
    // Among several nodes, a cause explains only what is found on its own.
    const auto has_cause = [&](const std::string& host) {
        return std::binary_search(cause.nodes.begin(), cause.nodes.end(), host);
    };
    if (!all(finding.nodes, has_cause)) return false;
    const Check* check = catalogue.find(finding.id);
    if (check != nullptr && is_named(cause.id, check->superseded_by)) return true;
    // What is odd about a variable is evidence for the harm that it does.
    return !finding.variable.empty() && finding.variable == cause.variable && family_of(finding.id) == "env" &&
           family_of(cause.id) != "env";
}

} // namespace

bool Standard::selects(const std::string& id) const {
    return !is_named(id, skip) && (only.empty() || is_named(id, only) || is_named(id, require));
}

std::string name_of(Status status) {
    return Strings{"passed", "found", "not-applicable", "unknown", "disabled"}.at(static_cast<std::size_t>(status));
}

Survey survey(const Facts& facts, const Plan& plan, const Standard& standard) {
    return run_checks({facts, plan, standard.profile, standard.catalogue->rules()}, standard);
}

Survey survey_cluster(const ClusterFacts& cluster, const Standard& standard) {
    return run_checks({Facts(), Plan(), standard.profile, standard.catalogue->rules(), &cluster}, standard);
}

void merge_consequences(Survey& result, const Catalogue& catalogue) {
    std::vector<Finding>& findings = result.findings;
    for (std::size_t i = findings.size(); i-- > 0;) {
        const Finding finding = findings[i];
        const auto cause = std::find_if(findings.begin(), findings.end(),
                                        [&](const Finding& other) { return explains(other, finding, catalogue); });
        if (cause == findings.end()) continue;
        if (family_of(finding.id) == "env") cause->evidence.push_back(finding.message);
        for (CheckResult& check : result.checks)
            if (check.id == finding.id && check.status == Status::found) check.reason = "reported as " + cause->id;
        findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(i));
    }
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
}

} // namespace preflight
