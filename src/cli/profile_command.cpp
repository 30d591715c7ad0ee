#include "cli/profile_command.h"

#include "base/error.h"
#include "base/layout.h"
#include "cli/setup.h"
#include "cli/snapshot_input.h"
#include "compare/cluster_facts.h"
#include "compare/learn.h"
#include "site/rulebook.h"

namespace preflight {
namespace {

/// Names each snapshot that has no say.
std::vector<NodeFigures> figures_of_snapshots(const Call& call) {
    const Rulebook catalogue;
    std::vector<NodeFigures> nodes;
    std::map<std::string, Strings> hosts_by_obstacle;
    each_snapshot(call.options, call.budget, [&](const Facts& facts) {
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

NodeFigures figures_of_this_node(const Call& call) {
    std::optional<Setup> setup;
    const Facts facts = look_at_node(without_criteria(call.options), setup, call.budget);
    const Fact<NodeFigures> figures = attempt([&] { return figures_of(facts, Rulebook()); });
    if (!figures.known()) throw InputError("no profile can be learned from this node: " + figures.reason());
    return *figures;
}

} // namespace

std::string list_profiles(const Call& /*call*/) {
    std::string text;
    for (const std::string& name : built_in_profile_names())
        text += wrapped(sformat("{:<18}", name), load_profile(name, {}).about, output_width());
    return text;
}

std::string show_profile(const Call& call) {
    return profile_text(Setup(without_criteria(call.options, call.operand), call.budget).criteria.profile);
}

std::string learn_from_nodes(const Call& call) {
    const std::vector<NodeFigures> nodes =
        call.options.snapshots.empty() ? std::vector{figures_of_this_node(call)} : figures_of_snapshots(call);
    const LearnedProfile learned = follow_majority(nodes, call.options.allow_faults);
    for (const std::string& remark : learned.remarks) complain(remark);
    return profile_text(learned.profile);
}

} // namespace preflight
