#include "engine/check.h"
#include "plan/algorithms.h"

namespace preflight::env_no_algorithm_left {

/// The collectives that the job's own communicator, or failing that a smaller one, has no algorithm for.
struct Gap {
    Strings collectives;
    bool in_whole_job = false;
};

Strings collectives_without_algorithm(const CommunicatorGroup& group, const Input& in) {
    Strings collectives;
    for (const auto& [collective, algorithms] : plan_algorithms(group, in.plan, &in.doubt))
        if (algorithms.empty()) collectives.push_back(collective);
    return collectives;
}

Gap find_gap(const Input& in) {
    Gap gap{.collectives = collectives_without_algorithm({.count = 1, .spans_job = true}, in), .in_whole_job = true};
    for (const CommunicatorGroup& group : declared_communicators(in.facts.job, in.plan))
        if (gap.collectives.empty()) gap = {.collectives = collectives_without_algorithm(group, in)};
    return gap;
}

/// NCCL_PROTO if it leaves nothing by itself.
const Setting& variable_at_fault(const Input& in, const Gap& gap) {
    const Setting* algorithms = in.setting("NCCL_ALGO");
    const Setting* protocols = in.setting("NCCL_PROTO");
    if (algorithms == nullptr || protocols == nullptr) return algorithms != nullptr ? *algorithms : *protocols;
    const ChoiceList list = read_choice_list(protocols->value, in.plan.behaviour.protocols, in.plan.behaviour);
    return list.allowed.at(gap.collectives.front()).empty() ? *protocols : *algorithms;
}

bool has_unknown_word(const Input& in, const char* variable, const Strings& choices) {
    const Setting* setting = in.setting(variable);
    return setting != nullptr && !read_choice_list(setting->value, choices, in.plan.behaviour).unknown_words.empty();
}

Outcome run(const Input& in) {
    const ReleaseBehaviour& behaviour = in.plan.behaviour;
    if (!behaviour.strict_algorithms) return not_applicable("this release falls back to Ring");
    if (in.setting("NCCL_ALGO") == nullptr && in.setting("NCCL_PROTO") == nullptr) return passed();
    if (has_unknown_word(in, "NCCL_ALGO", behaviour.algorithms) ||
        has_unknown_word(in, "NCCL_PROTO", behaviour.protocols))
        return not_applicable("NCCL stops at a word that it does not know");
    if (in.plan.shape.one_node() && in.plan.shape.local_ranks && in.plan.local_ranks() == 1)
        return not_applicable("one rank needs no algorithm");
    const Gap gap = find_gap(in);
    if (gap.collectives.empty()) return passed();
    const Setting& setting = variable_at_fault(in, gap);
    // A newer release may have given the collective another algorithm.
    const bool is_certain = gap.in_whole_job && in.plan.release.value_or(newest_source) <= newest_examined &&
                            surely_runs_one_of(gap.collectives, in.facts.job, in.plan);
    return Finding{.severity = is_certain ? Severity::fail : Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::variable(setting.name)},
                   .message =
                       sformat("{} leaves nothing that {} can run for {}. {} will fail with "
                               "\"no algorithm/protocol available\".",
                               setting.describe(), gap.in_whole_job ? "this job" : "the job's smaller groups",
                               prose_list(gap.collectives),
                               is_certain ? "The job makes such a call, which" : "If the job makes such a call, it"),
                   .fix = how_to_withdraw(setting) + ", or restrict only one collective, as in allreduce:tree",
                   .cures = withdrawal_of(setting)};
}

const Registration registration({
    .id = "env.no-algorithm-left",
    .summary = "NCCL_ALGO or NCCL_PROTO leaves a collective with nothing to run on",
    .explanation = "Tree serves only all-reduce, and broadcast and reduce have only Ring. NVLS needs multicast and one "
                   "node, NVLSTree multicast and several, PAT one GPU on each node, and CollNet a plugin. From 2.24.3 "
                   "there is no falling back, so the first such call fails. A list can be given for one collective, "
                   "as in ring,tree;allreduce:tree. It is a failure for all-reduce, and for a collective that the "
                   "framework or the program's source is seen to run.",
    .needs = need::variables,
    .may_read = need::rails,
    .caused_by = {"env.invalid-algorithm"},
    .run = run,
});

} // namespace preflight::env_no_algorithm_left
