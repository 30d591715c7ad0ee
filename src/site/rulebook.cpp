#include "site/rulebook.h"

#include "base/built_in.h"
#include "base/error.h"

namespace preflight {

namespace {

std::list<Rule> built_in_rules() {
    const std::string path = "checks/known-issues.toml";
    std::list<Rule> rules;
    for (Rule& rule : parse_rules(built_in_files().at(path), path, {"known"})) {
        rule.built_in = true;
        rules.push_back(std::move(rule));
    }
    return rules;
}

std::vector<Check> checks_among(const std::list<Rule>& rules) {
    std::vector<Check> checks;
    for (const Rule& rule : rules)
        if (rule.reported_by.empty()) checks.push_back(check_for(rule));
    return checks;
}

KnownIssue known_issue_for(const Rule& rule) {
    return {.id = rule.id,
            .reported_by = rule.reported_by,
            .citation = sformat("{}: {} ({})", rule.id, rule.summary, join(rule.sources)),
            .severity = rule.severity,
            .effect = rule.effect,
            .applies = [&rule](const Input& in) { return attempt([&] { return rule.matches(in); }).value_or(false); }};
}

} // namespace

Rulebook::Rulebook() : Rulebook(built_in_rules()) {}

Rulebook::Rulebook(std::list<Rule> built_in) : Catalogue(checks_among(built_in)), rules_(std::move(built_in)) {
    for (const Rule& rule : rules_)
        if (!rule.reported_by.empty()) add(known_issue_for(rule));
}

void Rulebook::add_rule(const Rule& rule) {
    if (std::erase_if(rules_, [&](const Rule& other) { return other.id == rule.id && other.built_in; }) > 0)
        remove(rule.id);
    if (find(rule.id) != nullptr || any(rules_, [&](const Rule& other) { return other.id == rule.id; }))
        throw InputError(sformat("{}: the id '{}' is already taken", rule.place, rule.id));
    if (!rule.reported_by.empty() && find(rule.reported_by) == nullptr)
        throw InputError(sformat("{}: {}", rule.place, unknown_name("check", rule.reported_by, ids())));
    const Rule& kept = rules_.emplace_back(rule);
    if (kept.reported_by.empty())
        put(check_for(kept));
    else
        add(known_issue_for(kept));
}

Strings Rulebook::variables_tested() const {
    Strings names;
    for (const Rule& rule : rules_)
        for (const Condition& condition : rule.conditions)
            for (const std::vector<Test>& alternative : condition.alternatives)
                for (const Test& test : alternative)
                    if (test.signal == nullptr) add_once(names, test.name);
    return names;
}

} // namespace preflight
