#include "env/neighbours.h"
#include "plan/algorithms.h"

namespace preflight::env_forced_algorithm {

Outcome run(const Input& in) {
    const Setting& setting = *in.setting("NCCL_ALGO");
    const ChoiceList list = read_choice_list(setting.value, in.plan.behaviour.algorithms, in.plan.behaviour);
    const Strings& allowed = list.allowed.at("AllReduce");
    if (!list.unknown_words.empty() || allowed.empty()) return passed(); // other checks report those

    Strings usual = {"Ring", "Tree"};
    if (in.plan.nvls.known() && in.plan.nvls->is_on())
        usual.emplace_back(in.plan.shape.spans_nodes() ? "NVLSTree" : "NVLS");
    const Strings left_out = filtered(usual, [&](const std::string& name) { return !contains(allowed, name); });
    if (left_out.empty()) return passed();
    Finding finding = finding_on(setting, Severity::info,
                                 sformat("keeps all-reduce from {}, which can be faster", prose_list(left_out)));
    finding.background = true; // until a price shows a loss
    finding.is_caveat = true;
    return finding;
}

const Registration registration({
    .id = "env.forced-algorithm",
    .summary = "NCCL_ALGO keeps all-reduce from an algorithm that can be faster",
    .explanation = "NCCL picks the quickest algorithm for each message. Some jobs fix one so that their sums come out "
                   "the same in every run, so this is a note, unless it costs half of the modelled speed.",
    .needs = need::variables,
    .may_read = need::rails,
    .applies = {is_set("NCCL_ALGO")},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::env_forced_algorithm
