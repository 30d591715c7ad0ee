#include "engine/check.h"

namespace preflight::env_invalid_choice {

/// None if the variable takes any value.
Strings choices_for(ValueType type, const ReleaseBehaviour& behaviour) {
    if (type == ValueType::path_level) return behaviour.path_levels;
    if (type == ValueType::debug_level) return behaviour.debug_levels;
    return type == ValueType::address_family ? Strings{"AF_INET", "AF_INET6"} : Strings();
}

bool is_valid(ValueType type, std::string value, const ReleaseBehaviour& behaviour) {
    if (type == ValueType::debug_level) value = upper(behaviour.trims_debug_level ? trim(value) : value);
    if (value.empty() || (type == ValueType::debug_level && value == "NONE")) return true;
    if (type == ValueType::path_level && value[0] >= '0' && value[0] <= '9') return true;
    return contains(choices_for(type, behaviour), value);
}

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const auto& [name, setting] : in.plan.settings.in_force) {
        const ValueType type = variable_named(name).type;
        const Strings choices = choices_for(type, in.plan.behaviour);
        if (choices.empty() || is_valid(type, setting.value, in.plan.behaviour)) continue;
        Finding finding{.severity = type == ValueType::debug_level ? Severity::info : Severity::warn,
                        .owner = Owner::job,
                        .subjects = {Subject::variable(name)},
                        .message = sformat("NCCL ignores {} and uses its default.", setting.describe()),
                        .fix = "give it one of " + join(choices)};
        if (in.plan.release.value_or(newest_source) > newest_examined && upper(trim(setting.value)) == setting.value) {
            finding.severity = Severity::info;
            finding.message = "Unless this newer release has learnt the word, " + finding.message;
        }
        if (const std::string capitals = upper(trim(setting.value)); contains(choices, capitals))
            finding.cures.push_back({.set = {{name, capitals}}});
        append(finding.cures, withdrawal_of(setting));
        findings.push_back(finding);
    }
    return findings;
}

const Registration registration({
    .id = "env.invalid-choice",
    .summary = "A variable has a value that NCCL does not know, and silently ignores",
    .explanation = "Path levels and address families must be in capitals. NCCL_DEBUG takes a level such as WARN or "
                   "INFO, and with 1 it logs nothing.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_invalid_choice
