#include "site/rules.h"

#include "base/error.h"
#include "base/toml.h"

namespace preflight {
namespace {

Condition read_condition(const TomlValue& item) {
    const std::string& text = item.as_text();
    try {
        return parse_condition(text);
    } catch (const InputError& error) {
        item.refuse(error.what());
    }
}

std::optional<Version> read_release(const TomlValue& row, const char* key) {
    const TomlValue* value = row.find(key);
    if (value == nullptr) return std::nullopt;
    const auto release = Version::parse(value->as_text());
    if (!release) value->refuse(sformat("'{}' should be a release such as \"2.29.2\"", key));
    return release;
}

std::string variable_name(const TomlValue& at, const std::string& name) {
    if (!is_variable_name(name)) at.refuse(sformat("'{}' is not the name of a variable", name));
    return name;
}

Cure read_cure(const TomlValue& row) {
    Cure cure{.cost = row.text_or("cost")};
    if (const TomlValue* set = row.find("set"))
        for (const TomlValue& item : set->as_table()) cure.set[variable_name(item, item.key)] = item.as_text();
    if (const TomlValue* unset = row.find("unset"))
        for (const std::string& name : unset->as_texts()) cure.unset.push_back(variable_name(*unset, name));
    return cure;
}

Finding finding_for(const Rule& rule, const Input& in) {
    Finding finding{.severity = rule.severity,
                    .owner = rule.owner,
                    .subjects = {Subject::of(rule.from || rule.below ? Aspect::nccl : Aspect::site)},
                    .message = rule.effect,
                    .fix = rule.fix,
                    .action = rule.action};
    if (rule.from || rule.below) {
        finding.message = sformat("NCCL {} has a known issue. {}", in.plan.release->text(), rule.effect);
        finding.evidence.push_back("it affects " + rule.range_text());
    }
    for (const Condition& condition : rule.conditions)
        for (const Test& test : condition.tests()) {
            const std::string value = attempt([&] { return test.seen(in); }).value_or("");
            if (const Setting* setting = in.setting(test.name))
                add_once(finding.evidence, setting->describe());
            else if (!value.empty() && test.comparison != Test::Operator::is_set)
                add_once(finding.evidence, sformat("{} is {}", test.name, value));
        }
    const auto holds = [&](const Condition& condition) { return condition.holds(in).value_or(false); };
    if (!rule.fail_if.empty() && all(rule.fail_if, holds)) {
        finding.severity = Severity::fail;
        finding.evidence.push_back("this job is sure to meet it: " +
                                   join(mapped(rule.fail_if, &Condition::text), "; "));
    }
    if (!rule.sources.empty()) finding.evidence.push_back(rule.sources.front());
    if (!rule.cure.empty()) finding.cures = {rule.cure};
    return finding;
}

/// A stored rule must still open, so one that can never match is reported and not refused.
std::optional<Outcome> outcome_of_dead_rule(const Rule& rule) {
    std::optional<std::string> why = why_never_true(rule.conditions);
    if (rule.from && rule.below && *rule.from >= *rule.below) why = "no release lies between its 'from' and 'below'";
    if (!why) return std::nullopt;
    Outcome outcome(Status::unknown, "the rule can never match: " + *why);
    outcome.findings = {
        {.owner = rule.owner,
         .subjects = {{Subject::Kind::input, rule.place}},
         .message = sformat("The rule at {} can never match, so it checks nothing: {}.", rule.place, *why),
         .fix = "correct the rule",
         .action = Action::none}};
    if (rule.severity == Severity::info) outcome.findings.front().severity = Severity::info;
    return outcome;
}

Outcome judge_by(const Rule& rule, const std::string& range, const Input& in) {
    if (std::optional<Outcome> dead = rule.built_in ? std::nullopt : outcome_of_dead_rule(rule))
        return std::move(*dead);
    if (in.plan.release.known() && !rule.covers(in)) return not_applicable("it affects " + range);
    return rule.matches(in) ? Outcome(finding_for(rule, in)) : passed();
}

} // namespace

std::string Rule::range_text() const {
    if (from && below) return sformat("releases from {} and before {}", from->text(), below->text());
    if (below) return "releases before " + below->text();
    return from ? sformat("{} and later", from->text()) : "any release";
}

bool Rule::covers(const Input& in) const {
    return (!from || *in.plan.release >= *from) && (!below || *in.plan.release < *below);
}

bool Rule::matches(const Input& in) const {
    std::vector<Fact<bool>> answers = {attempt([&] { return covers(in); })};
    for (const Condition& condition : conditions) {
        if (!answers.back().value_or(true)) break;
        answers.push_back(condition.holds(in));
    }
    return *all_hold(answers);
}

Rule read_rule(const TomlValue& row, const Strings& families) {
    static const Strings keys = words("id summary from below when fail_if severity owner effect fix action set unset "
                                      "cost sources confidence reported_by example near_miss");
    row.allow_keys(keys);
    Rule rule{.id = row.at("id").as_text(),
              .summary = row.at("summary").as_text(),
              .from = read_release(row, "from"),
              .below = read_release(row, "below"),
              .severity = row.at("severity").as_enum<Severity>(),
              .effect = single_spaced(row.at("effect").as_text()),
              .fix = single_spaced(row.at("fix").as_text()),
              .cure = read_cure(row),
              .confidence = row.text_or("confidence"),
              .reported_by = row.text_or("reported_by"),
              .place = row.place};
    if (!is_check_id(rule.id) || !contains(families, family_of(rule.id)))
        row.at("id").refuse(sformat("the id '{}' should look like {}.lower-case-words", rule.id, families.front()));
    if (const TomlValue* owner = row.find("owner")) rule.owner = owner->as_enum<Owner>();
    if (const TomlValue* action = row.find("action")) rule.action = action->as_enum<Action>();
    if (const TomlValue* when = row.find("when")) rule.conditions = mapped(when->as_list(), read_condition);
    if (const TomlValue* fail_if = row.find("fail_if")) rule.fail_if = mapped(fail_if->as_list(), read_condition);
    if (const TomlValue* sources = row.find("sources")) rule.sources = sources->as_texts();
    if (!rule.from && !rule.below && rule.conditions.empty() && rule.reported_by.empty())
        row.refuse("a rule needs 'from', 'below' or 'when', or it would match every job");
    return rule;
}

std::vector<Rule> parse_rules(std::string_view text, const std::string& source, const Strings& families) {
    const TomlValue file = parse_toml(text, source);
    file.require_schema(rules_schema);
    file.allow_keys({"schema", "rule"});
    const TomlValue* rows = file.find("rule");
    if (rows == nullptr) return {};
    return mapped(rows->as_list(), [&](const TomlValue& row) { return read_rule(row, families); });
}

std::string explanation_of(const Rule& rule) {
    std::string explanation = sformat("{} It affects {}", rule.effect, rule.range_text());
    if (!rule.conditions.empty()) explanation += ", when: " + join(mapped(rule.conditions, &Condition::text), "; ");
    if (!rule.fail_if.empty())
        explanation += ". It is a failure if also: " + join(mapped(rule.fail_if, &Condition::text), "; ");
    explanation += sformat(".\n\nFix: {}.", rule.fix);
    if (!rule.sources.empty())
        explanation += sformat("\n\nSource{}: {}", rule.confidence.empty() ? "" : " (" + rule.confidence + ")",
                               join(rule.sources, " and "));
    return explanation;
}

Check check_for(const Rule& rule) {
    const bool tests_signal = !rule.fail_if.empty() || any(rule.conditions, [](const Condition& condition) {
        return any(condition.alternatives, [](const std::vector<Test>& tests) { return any(tests, &Test::signal); });
    });
    const bool of_the_node = rule.owner == Owner::node && !rule.from && !rule.below;
    return {.id = rule.id,
            .summary = rule.summary,
            .scope = of_the_node ? Scope::node : Scope::job,
            .may_read = tests_signal ? need::rails + need::daemons : need::variables,
            .run = [&rule, range = rule.range_text()](const Input& in) { return judge_by(rule, range, in); }};
}

} // namespace preflight
