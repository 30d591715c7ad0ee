// Known issues and a site's rules: checks written as data.
#pragma once

#include "base/toml.h"
#include "site/condition.h"

namespace preflight {

inline constexpr int rules_schema = 1;

struct Rule {
    std::string id;
    std::string summary;
    std::optional<Version> from; ///< NCCL releases
    std::optional<Version> below;
    std::vector<Condition> conditions;
    std::vector<Condition> fail_if; ///< where these hold too, the harm is certain
    Severity severity = Severity::warn;
    Owner owner = Owner::job;
    std::string effect;
    std::string fix;
    std::optional<Action> action;
    Cure cure;
    Strings sources;
    std::string confidence;
    std::string reported_by; ///< the check that detects it; the rule is then that check's evidence
    std::string place;
    bool built_in = false;

    std::string range_text() const;
    /// Whether the loaded release is in its range.
    bool covers(const Input& in) const;
    /// Throws Unknown only if no condition that can be tested rules it out.
    bool matches(const Input& in) const;
};

/// Every id must be in one of the families. Throws InputError.
std::vector<Rule> parse_rules(std::string_view text, const std::string& source, const Strings& families);
Rule read_rule(const TomlValue& row, const Strings& families);
/// The rule must outlive it. It has no explanation of its own, since few runs need one.
Check check_for(const Rule& rule);
std::string explanation_of(const Rule& rule);

} // namespace preflight
