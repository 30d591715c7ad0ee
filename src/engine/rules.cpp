#include "engine/rules.h"

#include "base/toml.h"
#include "engine/signals.h"

namespace preflight {
namespace {

Condition read_condition(const TomlValue& item) {
    const Strings comparisons = {"==", "!=", "<", "<=", ">", ">=", "has"};
    Strings parts = words(item.as_text());
    Condition condition{.negated = !parts.empty() && parts.front() == "not", .text = item.text};
    if (condition.negated) parts.erase(parts.begin());
    if (parts.empty() || parts.size() == 2 || (parts.size() > 2 && !contains(comparisons, parts[1])))
        item.refuse(sformat("'{}' should be NAME, not NAME, or NAME OP VALUE with one of {}", item.text,
                            join(comparisons, " ")));
    condition.signal = parts[0];
    if (find_signal(condition.signal) == nullptr && !is_recorded_variable(condition.signal))
        item.refuse(unknown_name("signal", condition.signal, mapped(all_signals(), &Signal::name)));
    if (parts.size() == 1) return condition;
    condition.comparison = parts[1];
    condition.value = join({parts.begin() + 2, parts.end()}, " ");
    if (starts_with_any(condition.comparison, {"<", ">"}) && !Version::parse(condition.value))
        item.refuse(sformat("'{}' should be a number or a version", condition.value));
    return condition;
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

Rule read_rule(const TomlValue& row, const Strings& families) {
    row.allow_keys({"id", "summary", "from", "below", "when", "severity", "owner", "effect", "fix", "set", "unset",
                    "cost", "sources", "confidence", "reported_by"});
    Rule rule{.id = row.at("id").as_text(),
              .summary = row.at("summary").as_text(),
              .from = read_release(row, "from"),
              .below = read_release(row, "below"),
              .severity = static_cast<Severity>(row.at("severity").as_choice(severity_names())),
              .effect = join(words(row.at("effect").as_text()), " "),
              .fix = join(words(row.at("fix").as_text()), " "),
              .cure = read_cure(row),
              .confidence = row.text_or("confidence"),
              .reported_by = row.text_or("reported_by"),
              .place = row.place};
    if (!is_check_id(rule.id) || !contains(families, family_of(rule.id)))
        row.at("id").refuse(sformat("the id '{}' should look like {}.lower-case-words", rule.id, families.front()));
    if (const TomlValue* owner = row.find("owner")) rule.owner = static_cast<Owner>(owner->as_choice(owner_names()));
    if (const TomlValue* when = row.find("when")) rule.conditions = mapped(when->as_list(), read_condition);
    if (const TomlValue* sources = row.find("sources")) rule.sources = sources->as_texts();
    if (!rule.from && !rule.below && rule.conditions.empty() && rule.reported_by.empty())
        row.refuse("a rule needs 'from', 'below' or 'when', or it would match every job");
    rule.cure.same_on_every_node = all(rule.conditions, [](const Condition& condition) {
        const Signal* signal = find_signal(condition.signal);
        return signal == nullptr || signal->same_on_every_node;
    });
    return rule;
}

bool compare(const std::string& seen, const Condition& condition) {
    const std::string& how = condition.comparison;
    if (how.empty()) return !seen.empty();
    if (how == "has") return has_text(lower(seen), lower(condition.value));
    const auto left = Version::parse(seen);
    const auto right = Version::parse(condition.value);
    const bool equal = left && right ? *left == *right : lower(seen) == lower(condition.value);
    if (how == "==" || how == "!=") return equal == (how == "==");
    if (!left || !right) return false;
    return (equal && how.ends_with('=')) || (how.starts_with('<') ? *left < *right : *left > *right);
}

std::string value_of(const Condition& condition, const Input& in) {
    const Signal* signal = find_signal(condition.signal);
    return signal != nullptr ? signal->read(in) : in.plan.settings.text(condition.signal);
}

Finding finding_for(const Rule& rule, const Input& in) {
    Finding finding{rule.severity, rule.owner, rule.effect, {}, rule.fix};
    if (rule.from || rule.below) {
        finding.message = sformat("NCCL {} has a known issue. {}", in.plan.release->text(), rule.effect);
        finding.evidence.push_back("it affects " + rule.range_text());
    }
    for (const Condition& condition : rule.conditions) {
        const std::string value = value_of(condition, in);
        if (const Setting* setting = in.setting(condition.signal))
            add_once(finding.evidence, setting->describe());
        else if (!value.empty() && !condition.comparison.empty())
            add_once(finding.evidence, sformat("{} is {}", condition.signal, value));
    }
    if (!rule.sources.empty()) finding.evidence.push_back(rule.sources.front());
    if (!rule.cure.empty()) finding.cures = {rule.cure};
    return finding;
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
    std::vector<Fact<bool>> tests = {attempt([&] { return covers(in); })};
    for (const Condition& condition : conditions) {
        if (!tests.back().value_or(true)) return false;
        tests.push_back(attempt([&] { return compare(value_of(condition, in), condition) != condition.negated; }));
    }
    return tests.back().value_or(true) && all(tests, [](const Fact<bool>& test) { return *test; });
}

std::vector<Rule> parse_rules(const std::string& text, const std::string& source, const Strings& families) {
    const TomlValue file = parse_toml(text, source);
    file.require_schema(rules_schema);
    file.allow_keys({"schema", "rule"});
    const TomlValue* rows = file.find("rule");
    if (rows == nullptr) return {};
    return mapped(rows->as_list(), [&](const TomlValue& row) { return read_rule(row, families); });
}

Check check_for(const Rule& rule) {
    std::string explanation = sformat("{} It affects {}", rule.effect, rule.range_text());
    if (!rule.conditions.empty()) explanation += ", when: " + join(mapped(rule.conditions, &Condition::text), "; ");
    explanation += sformat(".\n\nFix: {}.", rule.fix);
    if (!rule.sources.empty())
        explanation += sformat("\n\nSource{}: {}", rule.confidence.empty() ? "" : " (" + rule.confidence + ")",
                               join(rule.sources, " and "));
    const bool of_the_node = rule.owner == Owner::node && !rule.from && !rule.below;
    return {.id = rule.id,
            .summary = rule.summary,
            .explanation = explanation,
            .scope = of_the_node ? Scope::node : Scope::job,
            .run = [rule](const Input& in) {
                if (!attempt([&] { return rule.covers(in); }).value_or(true))
                    return not_applicable("it affects " + rule.range_text());
                return rule.matches(in) ? Outcome(finding_for(rule, in)) : passed();
            }};
}

std::vector<const Rule*> rules_reported_by(const std::string& id, const Input& in) {
    std::vector<const Rule*> found;
    for (const Rule& rule : in.rules)
        if (rule.reported_by == id && attempt([&] { return rule.matches(in); }).value_or(false)) found.push_back(&rule);
    return found;
}

} // namespace preflight
