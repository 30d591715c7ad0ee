#include "site/site_program.h"

#include "base/error.h"
#include "base/json_index.h"

namespace preflight {
namespace {

template <class Enum>
Enum choice_in(const JsonValue& json, const char* key, const char* fallback) {
    if (const std::optional<Enum> value = value_named<Enum>(json.text_or(key, fallback))) return *value;
    throw InputError(sformat("\"{}\" should be one of {}", key, join(names_of(Enum{}))));
}

std::vector<const JsonValue*> items_in(const JsonValue& json, const char* key, JsonValue::Kind kind) {
    const JsonValue* member = json.find(key);
    return member != nullptr ? member->of_kind(kind).items() : std::vector<const JsonValue*>();
}

Finding read_site_finding(const JsonValue& json) {
    Finding finding{.severity = choice_in<Severity>(json, "severity", ""),
                    .owner = choice_in<Owner>(json, "owner", "job"),
                    .message = json.text_or("message"),
                    .evidence = mapped(items_in(json, "evidence", JsonValue::Kind::list), &JsonValue::as_text),
                    .fix = json.text_or("fix", "ask the site's administrators"),
                    .action = choice_in<Action>(json, "action", "service")};
    if (trim(finding.message).empty()) throw InputError("a finding has no \"message\"");
    Cure cure{.unset = mapped(items_in(json, "unset", JsonValue::Kind::list), &JsonValue::as_text),
              .cost = json.text_or("cost")};
    for (const JsonValue* variable : items_in(json, "set", JsonValue::Kind::object))
        cure.set[std::string(variable->key)] = variable->as_text();
    if (!cure.empty()) finding.cures = {cure};
    finding.subjects = cure.empty() ? Subjects{Subject::of(Aspect::site)} : mapped(cure.variables(), Subject::variable);
    return finding;
}

Outcome read_site_output(const std::string& text) {
    const JsonIndex index(text, "its output");
    const JsonValue& json = index.root();
    const JsonValue* schema = json.find("schema");
    if (json.kind != JsonValue::Kind::object || (schema != nullptr && schema->real != 1))
        throw InputError("its output should be an object of schema 1");
    if (const JsonValue* reason = json.find("unknown")) return {Status::unknown, reason->as_text()};
    const JsonValue* findings = json.find("findings");
    if (findings == nullptr || findings->kind != JsonValue::Kind::list)
        throw InputError("its output has no list \"findings\"");
    return mapped(findings->items(), [](const JsonValue* finding) { return read_site_finding(*finding); });
}

/// It is a warning, so that a broken executable cannot drain a node.
Outcome outcome_of(const std::string& path, const Fact<std::string>& output) {
    std::string trouble = output.reason();
    try {
        if (output.known()) return read_site_output(*output);
    } catch (const InputError& error) {
        trouble = error.what();
    }
    Outcome outcome(Status::unknown, trouble);
    outcome.findings = {{.owner = Owner::node,
                         .subjects = {Subject::of(Aspect::site)},
                         .message = sformat("The site's check {} gave no answer: {}.", path, trouble),
                         .fix = "run it by hand with the output of `ncclpreflight snapshot` on its stdin",
                         .action = Action::none}};
    return outcome;
}

/// The executable runs once, so its word is taken that its own advice cures its finding.
bool is_followed(const Finding& finding, const Facts& facts) {
    if (finding.cures.empty() || !facts.advised) return false;
    const Environment& environment = facts.environment;
    return all(finding.cures.front().unset, [&](const std::string& name) { return !environment.contains(name); }) &&
           all(finding.cures.front().set, [&](const auto& entry) {
               return environment.contains(entry.first) && environment.at(entry.first) == entry.second;
           });
}

} // namespace

std::string site_check_id(const std::string& file_name) {
    std::string name = lower(file_name.substr(0, file_name.rfind('.')));
    std::replace_if(
        name.begin(), name.end(), [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '-');
    return "site." + name;
}

Check site_check(const std::string& path, const Fact<std::string>& output) {
    const auto run = [outcome = outcome_of(path, output)](const Input& in) {
        if (outcome.status != Status::found) return outcome;
        return Outcome(
            filtered(outcome.findings, [&](const Finding& finding) { return !is_followed(finding, in.facts); }));
    };
    return {.id = site_check_id(base_name(path)),
            .summary = "The site's own check " + path,
            .explanation = "An executable that reads this node's facts and prints findings.",
            .scope = Scope::node,
            .may_read = ProbeSet::all(),
            .run = run};
}

} // namespace preflight
