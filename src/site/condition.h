// One entry of a rule's `when`.
#pragma once

#include "site/signals.h"

namespace preflight {

/// `NAME`, `not NAME` or `NAME OP VALUE`.
struct Test {
    enum class Operator { is_set, equal, unequal, less, at_most, greater, at_least, has };

    std::string name;
    const Signal* signal = nullptr; ///< null for a variable
    Operator comparison = Operator::is_set;
    std::string value;
    bool negated = false;

    /// These throw Unknown.
    std::string seen(const Input& in) const;
    bool holds(const Input& in) const;
};

/// Tests with `and` and `or` between them.
struct Condition {
    std::vector<std::vector<Test>> alternatives; ///< it holds if all of the tests of one do
    std::string text;

    std::vector<Test> tests() const;
    Fact<bool> holds(const Input& in) const;
};

/// Throws InputError, which does not name the file.
Condition parse_condition(const std::string& text);

/// Why these can never all hold, if that shows without any facts.
std::optional<std::string> why_never_true(const std::vector<Condition>& conditions);

/// `and` over answers that may be unknown: one that is known to be false decides.
Fact<bool> all_hold(const std::vector<Fact<bool>>& answers);

} // namespace preflight
