#include "engine/check.h"

namespace preflight::env_invalid_choice {

struct Enumerated {
    std::string name;
    Strings choices;
    bool any_case = false;
    bool takes_digits = false;
};

bool is_valid(const Enumerated& variable, std::string value, const Rules& rules) {
    if (variable.name == "NCCL_DEBUG" && rules.trims_debug_level) value = trim(value);
    if (value.empty() || (variable.takes_digits && value[0] >= '0' && value[0] <= '9')) return true;
    return contains(variable.choices, variable.any_case ? upper(value) : value) ||
           (variable.any_case && upper(value) == "NONE");
}

Outcome run(const Input& in) {
    const Rules& rules = in.plan.rules;
    const Strings families = {"AF_INET", "AF_INET6"};
    const std::vector<Enumerated> variables = {{"NCCL_P2P_LEVEL", rules.path_levels, false, true},
                                               {"NCCL_NET_GDR_LEVEL", rules.path_levels, false, true},
                                               {"NCCL_SOCKET_FAMILY", families},
                                               {"NCCL_IB_ADDR_FAMILY", families},
                                               {"NCCL_DEBUG", rules.debug_levels, true}};
    std::vector<Finding> findings;
    for (const Enumerated& variable : variables) {
        const Setting* setting = in.setting(variable.name);
        if (setting == nullptr || is_valid(variable, setting->value, rules)) continue;
        Finding finding{variable.name == "NCCL_DEBUG" ? Severity::info : Severity::warn,
                        Owner::job,
                        sformat("NCCL ignores {} and uses its default.", setting->describe()),
                        {},
                        "give it one of " + join(variable.choices),
                        {},
                        setting->name};
        if (const std::string capitals = upper(trim(setting->value)); contains(variable.choices, capitals))
            finding.cures.push_back({.set = {{setting->name, capitals}}, .same_on_every_node = setting->file.empty()});
        append(finding.cures, withdrawal_of(*setting));
        findings.push_back(finding);
    }
    return findings;
}

const Registration registration({
    .id = "env.invalid-choice",
    .summary = "A variable has a value that NCCL does not know, and silently ignores",
    .explanation = "Path levels and address families must be in capitals. NCCL_DEBUG takes a level such as WARN or "
                   "INFO, and with 1 it logs nothing.",
    .run = run,
});

} // namespace preflight::env_invalid_choice
