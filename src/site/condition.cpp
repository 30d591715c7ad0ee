#include "site/condition.h"

#include <utility>

#include "base/error.h"
#include "job/secrets.h"

namespace preflight {
namespace {

using Operator = Test::Operator;

const std::map<std::string, Operator>& operators() {
    static const std::map<std::string, Operator> table = {
        {"==", Operator::equal},   {"=", Operator::equal},   {"!=", Operator::unequal},  {"<", Operator::less},
        {"<=", Operator::at_most}, {">", Operator::greater}, {">=", Operator::at_least}, {"has", Operator::has}};
    return table;
}

bool is_ordering(Operator comparison) {
    return contains(std::array{Operator::less, Operator::at_most, Operator::greater, Operator::at_least}, comparison);
}

std::string leading_name(const std::string& text) { return text.substr(0, text.find_first_of(" =!<>")); }
bool is_testable(const std::string& name) { return find_signal(name) != nullptr || is_recorded_variable(name); }

std::string unquoted(const std::string& value) {
    const bool is_quoted = value.size() >= 2 && value.front() == value.back() && has_text("'\"", value.substr(0, 1));
    return is_quoted ? value.substr(1, value.size() - 2) : value;
}

std::optional<std::int64_t> whole_number(const std::string& text) {
    return parse_integer(text, text.starts_with("0x") ? 16 : 10);
}

/// -1, 0 or 1; nothing unless both are numbers or versions.
std::optional<int> order_of(const std::string& left, const std::string& right) {
    const auto sign = [](const auto& a, const auto& b) { return static_cast<int>(a > b) - static_cast<int>(a < b); };
    if (whole_number(left) && whole_number(right)) return sign(*whole_number(left), *whole_number(right));
    const std::optional<Version> first = Version::parse(left);
    const std::optional<Version> second = first ? Version::parse(right) : std::nullopt;
    if (second) return sign(*first, *second);
    return std::nullopt;
}

bool is_equal(const std::string& seen, const Test& test) {
    // A signal that is a yes or no reads "yes" or "".
    if (test.signal != nullptr && seen == "yes" && is_one_of(lower(test.value), {"true", "on", "1"})) return true;
    if (test.signal != nullptr && seen.empty() && is_one_of(lower(test.value), {"false", "no", "off", "0"}))
        return true;
    return order_of(seen, test.value) == 0 || lower(seen) == lower(test.value);
}

bool compare(const std::string& seen, const Test& test) {
    if (test.comparison == Operator::is_set) return !seen.empty();
    if (seen == withheld_mark) throw Unknown{sformat("the value of {} was not recorded", test.name)};
    if (test.comparison == Operator::has) return has_text(lower(seen), lower(test.value));
    if (!is_ordering(test.comparison)) return is_equal(seen, test) == (test.comparison == Operator::equal);
    if (seen.empty()) return false;
    const std::optional<int> order = order_of(seen, test.value);
    if (!order) throw Unknown{sformat("{} is '{}', which cannot be compared with {}", test.name, seen, test.value)};
    if (*order == 0) return test.comparison == Operator::at_most || test.comparison == Operator::at_least;
    return (*order < 0) == (test.comparison == Operator::less || test.comparison == Operator::at_most);
}

Test parse_test(Strings parts) {
    Test test{.negated = !parts.empty() && parts.front() == "not"};
    if (test.negated) parts.erase(parts.begin());
    const std::string text = join(parts, " ");
    test.name = leading_name(text);
    const std::string rest = trim(text.substr(test.name.size()));
    const std::string sign =
        rest.starts_with("has ") ? "has" : rest.substr(0, std::min<std::size_t>(rest.find_first_not_of("=!<>"), 2));
    const Operator* comparison = lookup(operators(), sign);
    if (test.name.empty() || (!rest.empty() && (comparison == nullptr || rest == sign)))
        throw InputError(
            sformat("'{}' should be NAME, not NAME, or NAME OP VALUE with one of == != < <= > >= has", text));
    test.signal = find_signal(test.name);
    if (test.signal == nullptr && !is_recorded_variable(test.name))
        throw InputError(unknown_name("signal", test.name, mapped(all_signals(), &Signal::name)));
    if (rest.empty()) return test;
    test.comparison = *comparison;
    test.value = unquoted(trim(rest.substr(sign.size())));
    if (is_ordering(test.comparison) && !order_of(test.value, test.value))
        throw InputError(sformat("'{}' should be a number or a version", test.value));
    return test;
}

std::optional<std::string> why_never_true(const Test& test) {
    if (test.negated || test.comparison == Operator::unequal) return std::nullopt;
    if (test.signal == nullptr && test.name != upper(test.name)) return sformat("{} is not in capitals", test.name);
    if (test.signal == nullptr || test.signal->values.empty() || test.comparison != Operator::equal)
        return std::nullopt;
    if (contains(test.signal->values, lower(test.value))) return std::nullopt;
    return sformat("{} is one of {}, and never '{}'", test.name, join(test.signal->values), test.value);
}

bool exclude_each_other(const Test& a, const Test& b) {
    const auto is_asserted = [](const Test& test, const char* name) {
        return test.name == name && !test.negated && test.comparison == Operator::is_set;
    };
    if (is_asserted(a, "one_node") && is_asserted(b, "several_nodes")) return true;
    if (a.name != b.name || a.negated) return false;
    if (a.comparison == b.comparison && a.value == b.value) return b.negated;
    // `a` fixes the value, so `b` can be tried on it.
    return a.comparison == Operator::equal && !attempt([&] { return compare(a.value, b) != b.negated; }).value_or(true);
}

} // namespace

std::string Test::seen(const Input& in) const {
    if (signal == nullptr) {
        if (in.setting(name) == nullptr) require_answers(need::variables, in.facts, in.plan);
        return in.plan.settings.text(name);
    }
    require_answers(signal->needs, in.facts, in.plan);
    return signal->read(in);
}

bool Test::holds(const Input& in) const { return compare(seen(in), *this) != negated; }

std::vector<Test> Condition::tests() const {
    std::vector<Test> every;
    for (const std::vector<Test>& alternative : alternatives) append(every, alternative);
    return every;
}

Fact<bool> Condition::holds(const Input& in) const {
    Fact<bool> answer = false;
    for (const std::vector<Test>& alternative : alternatives) {
        Fact<bool> own =
            all_hold(mapped(alternative, [&](const Test& test) { return attempt([&] { return test.holds(in); }); }));
        if (own.value_or(false)) return true;
        if (!own.known()) answer = std::move(own);
    }
    return answer;
}

Condition parse_condition(const std::string& text) {
    Condition condition{.alternatives = {{}}, .text = text};
    const Strings parts = words(text);
    Strings pending;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::string word = lower(parts[i]);
        const bool is_or = is_one_of(word, {"or", "||"});
        // Before anything but a name, such a word is a part of the value.
        const bool joins_tests = (is_or || is_one_of(word, {"and", "&&"})) && i + 1 < parts.size() &&
                                 (parts[i + 1] == "not" || is_testable(leading_name(parts[i + 1])));
        if (!joins_tests) {
            pending.push_back(parts[i]);
            continue;
        }
        condition.alternatives.back().push_back(parse_test(std::exchange(pending, {})));
        if (is_or) condition.alternatives.emplace_back();
    }
    condition.alternatives.back().push_back(parse_test(pending));
    return condition;
}

std::optional<std::string> why_never_true(const std::vector<Condition>& conditions) {
    std::vector<const Test*> demanded;
    for (const Condition& condition : conditions)
        if (condition.alternatives.size() == 1)
            for (const Test& test : condition.alternatives.front()) demanded.push_back(&test);
    for (const Test* test : demanded) {
        if (auto why = why_never_true(*test)) return why;
        if (test->comparison == Operator::equal && any(words(test->value), [](const std::string& word) {
                return is_one_of(word, {"or", "||"});
            }))
            return sformat("'{}' is taken for one value; repeat {} == after the 'or'", test->value, test->name);
        if (any(demanded, [&](const Test* other) { return other != test && exclude_each_other(*test, *other); }))
            return sformat("its condition on {} contradicts another", test->name);
    }
    return std::nullopt;
}

Fact<bool> all_hold(const std::vector<Fact<bool>>& answers) {
    if (any(answers, [](const Fact<bool>& answer) { return !answer.value_or(true); })) return false;
    const Fact<bool>* unknown = first(answers, [](const Fact<bool>& answer) { return !answer.known(); });
    return unknown != nullptr ? *unknown : Fact<bool>(true);
}

} // namespace preflight
