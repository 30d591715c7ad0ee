#include "engine/check.h"
#include "plan/algorithms.h"

namespace preflight::env_invalid_algorithm {

Outcome run(const Input& in) {
    const Rules& rules = in.plan.rules;
    std::vector<Finding> findings;
    for (const auto& [name, choices] :
         {std::pair{"NCCL_ALGO", rules.algorithms}, std::pair{"NCCL_PROTO", rules.protocols}}) {
        const Setting* setting = in.setting(name);
        if (setting == nullptr) continue;
        const Strings unknown = read_choice_list(setting->value, choices, rules).unknown_words;
        if (unknown.empty()) continue;
        findings.push_back(
            {rules.strict_algorithms ? Severity::fail : Severity::warn,
             Owner::job,
             sformat("{} has '{}', which NCCL does not know. It will {}.", setting->describe(),
                     join(unknown, "' and '"), rules.strict_algorithms ? "fail to start" : "skip that word"),
             {"this release knows " + join(choices)},
             "correct the word, or " + how_to_withdraw(*setting),
             withdrawal_of(*setting),
             setting->name});
    }
    return findings;
}

const Registration registration({
    .id = "env.invalid-algorithm",
    .summary = "NCCL_ALGO or NCCL_PROTO has a word that NCCL does not know",
    .explanation = "From 2.24.3 that stops initialisation. Earlier releases skip the word.",
    .run = run,
});

} // namespace preflight::env_invalid_algorithm
