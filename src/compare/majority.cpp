#include "compare/majority.h"

#include "base/error.h"
#include "compare/cluster_facts.h"
#include "compare/learn.h"

namespace preflight {
namespace {

using Nodes = std::vector<const NodeFigures*>;
using NodesByValue = std::map<std::string, Nodes>;

struct Question {
    std::string what;
    std::function<std::string(const NodeFigures&)> answer; ///< empty for none
    std::function<void(Profile& to, const Profile& from)> adopt;
};

Question figure(const std::string& key, Profile::Number Profile::*field) {
    return {.what = key,
            .answer =
                [field](const NodeFigures& figures) {
                    const Profile::Number& number = figures.profile.*field;
                    return number ? std::to_string(*number) : "";
                },
            .adopt = [field](Profile& to, const Profile& from) { to.*field = from.*field; }};
}

std::string link_layer_of(const NodeFigures& figures) {
    return figures.profile.link_layer ? name_of(*figures.profile.link_layer) : "";
}

std::string device_ids_of(const NodeFigures& figures) {
    Strings ids = mapped(figures.profile.gpu_device_ids, [](int id) { return sformat("{:#06x}", id); });
    std::ranges::sort(ids);
    return join(ids, "+");
}

/// Nodes that answer one of these differently are different machines. One that has no answer may be of any kind.
std::vector<Question> marks_of_kind() {
    return {{.what = "GPU model", .answer = [](const NodeFigures& figures) { return figures.profile.gpu_model; }},
            {.what = "product", .answer = [](const NodeFigures& figures) { return figures.product; }},
            {.what = "link layer", .answer = link_layer_of}};
}

std::vector<Question> questions() {
    Question gpu_count = figure("gpu.count", &Profile::gpu_count);
    gpu_count.adopt = [](Profile& to, const Profile& from) {
        to.gpu_count = from.gpu_count;
        to.busbw_floor = from.busbw_floor; // it holds for that many
    };
    return {{.what = "gpu.model",
             .answer = [](const NodeFigures& figures) { return figures.profile.gpu_model; },
             .adopt = [](Profile& to, const Profile& from) { to.gpu_model = from.gpu_model; }},
            {.what = "gpu.device_ids",
             .answer = device_ids_of,
             .adopt =
                 [](Profile& to, const Profile& from) {
                     to.gpu_device_ids = from.gpu_device_ids;
                     to.multicast_slots = from.multicast_slots;
                 }},
            gpu_count,
            figure("gpu.nvlinks", &Profile::nvlinks),
            figure("gpu.nvswitches", &Profile::nvswitches),
            figure("network.adapters", &Profile::adapters),
            figure("network.rate", &Profile::adapter_rate),
            {.what = "network.link_layer",
             .answer = link_layer_of,
             .adopt = [](Profile& to, const Profile& from) { to.link_layer = from.link_layer; }},
            figure("network.slingshot_adapters", &Profile::slingshot_adapters)};
}

NodesByValue tally(const std::vector<NodeFigures>& nodes, const Question& question) {
    NodesByValue by_value;
    for (const NodeFigures& figures : nodes) by_value[question.answer(figures)].push_back(&figures);
    return by_value;
}

std::string hosts_text(const Nodes& nodes) {
    return host_list(mapped(nodes, [](const NodeFigures* figures) { return figures->host; }));
}

std::string answer_text(const std::string& value) { return value.empty() ? "none" : value; }

std::string tally_text(const NodesByValue& by_value) {
    Strings parts;
    for (const auto& [value, voters] : by_value)
        parts.push_back(sformat("{} on {}", answer_text(value), hosts_text(voters)));
    return join(parts, "; ");
}

void refuse_mix_of_kinds(const std::vector<NodeFigures>& nodes) {
    for (const Question& mark : marks_of_kind()) {
        NodesByValue by_value = tally(nodes, mark);
        by_value.erase("");
        if (by_value.size() > 1)
            throw InputError(sformat("these nodes are of different kinds, by their {}: {}. Learn one profile for each.",
                                     mark.what, tally_text(by_value)));
    }
}

/// One for each check, with the words of the first node that has it.
Strings fault_lines(const Nodes& nodes) {
    NodesByValue by_id;
    std::map<std::string, std::string> messages;
    for (const NodeFigures* figures : nodes)
        for (const Finding& fault : figures->faults) {
            by_id[fault.id].push_back(figures);
            messages.emplace(fault.id, fault.message);
        }
    Strings lines;
    for (const auto& [id, faulty] : by_id)
        lines.push_back(sformat("{} on {}: {}", id, hosts_text(faulty), messages[id]));
    return lines;
}

[[noreturn]] void refuse_tie(const Question& question, const NodesByValue& by_value, Strings faults) {
    faults.insert(faults.begin(),
                  sformat("there is no majority for {}: {}. Add more snapshots, or leave the odd ones out.",
                          question.what, tally_text(by_value)));
    throw InputError(join(faults, "\n  "));
}

void refuse_unless_one_is_sound(const Nodes& majority) {
    if (any(majority, [](const NodeFigures* figures) { return figures->faults.empty(); })) return;
    throw InputError(sformat("a profile learned here could take a fault for normal:\n  {}\nRepair that, or learn from "
                             "more sound nodes. If the nodes are meant to be so, add --allow-faults.",
                             join(fault_lines(majority), "\n  ")));
}

} // namespace

NodeFigures figures_of(const Facts& facts, const Catalogue& catalogue) {
    NodeFigures figures{.host = facts.host,
                        .product = facts.system.known() ? trim(facts.system->platform.product) : "",
                        .profile = learn_profile(facts)};
    figures.faults = faults_not_to_learn(facts, catalogue);
    return figures;
}

LearnedProfile follow_majority(const std::vector<NodeFigures>& nodes, bool allows_faults) {
    refuse_mix_of_kinds(nodes);
    const Strings faults = fault_lines(mapped(nodes, [](const NodeFigures& figures) { return &figures; }));
    LearnedProfile learned{.profile = nodes.front().profile};
    for (const Question& question : questions()) {
        NodesByValue by_value = tally(nodes, question);
        const auto* most = first(by_value, [&](const auto& entry) { return 2 * entry.second.size() > nodes.size(); });
        if (most == nullptr) refuse_tie(question, by_value, faults);
        const auto [value, majority] = *most;
        if (!allows_faults) refuse_unless_one_is_sound(majority);
        question.adopt(learned.profile, majority.front()->profile);
        by_value.erase(value);
        if (!by_value.empty())
            learned.remarks.push_back(sformat("{} is {} on {} of {} nodes; outvoted: {}", question.what,
                                              answer_text(value), majority.size(), nodes.size(), tally_text(by_value)));
    }
    append(learned.remarks, faults);
    if (nodes.size() > 1)
        learned.profile.about = sformat("As most of {} nodes were when this was learned.", nodes.size());
    return learned;
}

} // namespace preflight
