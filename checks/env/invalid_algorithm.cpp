#include "engine/check.h"
#include "env/names.h"
#include "plan/algorithms.h"

namespace preflight::env_invalid_algorithm {

Outcome run(const Input& in) {
    const ReleaseBehaviour& behaviour = in.plan.behaviour;
    const bool may_know_more = in.plan.release.value_or(newest_source) > newest_examined;
    std::string harm = behaviour.strict_algorithms ? "It will fail to start" : "It will skip that word";
    if (may_know_more) harm = "Unless this newer release has learnt that word, it will fail to start";
    if (is_libnccl_unseen(in)) harm = "If the job has 2.24.3 or later, it will fail to start";
    const bool is_fatal = behaviour.strict_algorithms && !may_know_more && !is_libnccl_unseen(in);
    std::vector<Finding> findings;
    for (const auto& [name, choices] :
         {std::pair{"NCCL_ALGO", behaviour.algorithms}, std::pair{"NCCL_PROTO", behaviour.protocols}}) {
        const Setting* setting = in.setting(name);
        if (setting == nullptr) continue;
        const Strings unknown = read_choice_list(setting->value, choices, behaviour).unknown_words;
        if (unknown.empty()) continue;
        findings.push_back(
            {.severity = is_fatal ? Severity::fail : Severity::warn,
             .owner = Owner::job,
             .subjects = {Subject::variable(setting->name)},
             .message = sformat("{} has '{}', which NCCL {}does not know. {}.", setting->describe(),
                                join(unknown, "' and '"), may_know_more ? newest_examined.text() + " " : "", harm),
             .evidence = {(may_know_more ? "that release knows " : "this release knows ") + join(choices)},
             .fix = "correct the word, or " + how_to_withdraw(*setting),
             .cures = may_know_more ? std::vector<Cure>() : withdrawal_of(*setting)});
    }
    return findings;
}

const Registration registration({
    .id = "env.invalid-algorithm",
    .summary = "NCCL_ALGO or NCCL_PROTO has a word that NCCL does not know",
    .explanation = "From 2.24.3 that stops initialisation. Earlier releases skip the word. One that is newer than this "
                   "tool may know it, so there it is a warning.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_invalid_algorithm
