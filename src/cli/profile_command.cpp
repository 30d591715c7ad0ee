#include "base/error.h"
#include "base/layout.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/setup.h"
#include "cli/snapshot_input.h"
#include "compare/cluster_facts.h"
#include "compare/learn.h"
#include "site/rulebook.h"

namespace preflight {
namespace {

/// Names each snapshot that has no say.
std::vector<NodeFigures> figures_of_snapshots(const Options& options, TimeBudget& budget) {
    const Rulebook catalogue;
    std::vector<NodeFigures> nodes;
    std::map<std::string, Strings> hosts_by_obstacle;
    each_snapshot(options, budget, [&](const Facts& facts) {
        for (const UnreadInput& input : facts.unread_inputs) complain(sformat("{}: {}", input.path, input.reason));
        const Fact<NodeFigures> figures = attempt([&] { return figures_of(facts, catalogue); });
        if (figures.known())
            nodes.push_back(*figures);
        else
            hosts_by_obstacle[figures.reason()].push_back(facts.host);
    });
    for (const auto& [obstacle, hosts] : hosts_by_obstacle)
        complain(sformat("nothing can be learned from {}: {}", host_list(hosts), obstacle));
    if (nodes.empty()) throw InputError("no profile can be learned from these snapshots");
    return nodes;
}

NodeFigures figures_of_this_node(const Options& options, TimeBudget& budget) {
    std::optional<Setup> setup;
    const Facts facts = look_at_node(without_criteria(options), setup, budget);
    const Fact<NodeFigures> figures = attempt([&] { return figures_of(facts, Rulebook()); });
    if (!figures.known()) throw InputError("no profile can be learned from this node: " + figures.reason());
    return *figures;
}

} // namespace

Result run_profile_list(const Options& /*options*/, TimeBudget& /*budget*/) {
    return {.render = [](Format, const Style& style) {
        std::string text;
        for (const std::string& name : built_in_profile_names())
            text += wrapped(sformat("{:<18}", name), load_profile(name, {}).about, style.width);
        return text;
    }};
}

Result run_profile_show(const Options& options, TimeBudget& budget) {
    return plain_result(
        profile_text(Setup(without_criteria(options, options.operands.front()), budget).criteria.profile));
}

Result run_profile_learn(const Options& options, TimeBudget& budget) {
    const std::vector<NodeFigures> nodes = options.snapshots.empty()
                                               ? std::vector{figures_of_this_node(options, budget)}
                                               : figures_of_snapshots(options, budget);
    const LearnedProfile learned = follow_majority(nodes, options.allow_faults);
    for (const std::string& remark : learned.remarks) complain(remark);
    return plain_result(profile_text(learned.profile));
}

} // namespace preflight
