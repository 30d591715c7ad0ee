#include "plan/algorithms.h"

#include "base/lists.h"
#include "job/launcher_traits.h"
#include "plan/plan.h"

namespace preflight {
namespace {

const std::map<std::string, Strings>& algorithms_of() {
    static const std::map<std::string, Strings> table = {
        {"AllGather", {"Ring", "PAT", "NVLS", "CollNetDirect"}},
        {"AllReduce", {"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree"}},
        {"Broadcast", {"Ring"}},
        {"Reduce", {"Ring"}},
        {"ReduceScatter", {"Ring", "PAT", "NVLS", "CollNetDirect"}}};
    return table;
}

Strings read_words(std::string list, const Strings& choices, ChoiceList& result) {
    const bool excludes = list.starts_with('^');
    if (excludes) list.erase(0, 1);
    Strings named;
    for (const std::string& word : words(list, ",")) {
        const std::string* choice = first(choices, [&](const std::string& name) { return lower(name) == lower(word); });
        if (choice != nullptr)
            named.push_back(*choice);
        else
            add_once(result.unknown_words, word);
    }
    return filtered(choices, [&](const std::string& choice) { return contains(named, choice) != excludes; });
}

Algorithms all_allow(const Strings& choices) {
    Algorithms allowed;
    for (const auto& [collective, algorithms] : algorithms_of()) allowed[collective] = choices;
    return allowed;
}

Algorithms allowed_by(const std::string& variable, const Strings& choices, const Plan& plan) {
    const Setting* setting = plan.settings.find(variable);
    return setting != nullptr ? read_choice_list(setting->value, choices, plan.behaviour).allowed : all_allow(choices);
}

/// Whether NCCL counts several nodes in such a communicator; none if the job's shape does not say.
std::optional<bool> has_several_nodes(const CommunicatorGroup& group, const Plan& plan) {
    if (plan.island_sizes().size() > 1) return group.local_gpus == 0 ? std::optional(true) : std::nullopt;
    if (!group.spans_job || plan.joins_nodes_by_nvlink()) return false;
    return plan.shape.nodes ? std::optional(plan.shape.spans_nodes()) : std::nullopt;
}

/// NVLS between nodes runs through the GPUs that have an adapter.
bool has_heads_for_nvls(const Plan& plan) {
    if (!plan.behaviour.nvls_needs_two_heads || !plan.sees_every_rank()) return true;
    if (plan.routes->doubt_of_adapters) throw Unknown{*plan.routes->doubt_of_adapters};
    const auto is_head = [&](std::size_t rank) { return any(plan.routes->ranks[rank].adapters, &AdapterRoute::dealt); };
    return all(plan.routes->islands, [&](const Island& island) { return count_of(island, is_head) > 1; });
}

bool can_run(const std::string& algorithm, const CommunicatorGroup& group, const Plan& plan) {
    if (is_one_of(algorithm, {"Ring", "Tree"})) return true;
    const bool collnet = plan.settings.number("NCCL_COLLNET_ENABLE", 0) == 1 && plan.network->plugin != nullptr;
    if (algorithm.starts_with("CollNet")) return collnet;
    if (algorithm == "PAT") {
        const std::int64_t mode = plan.settings.number("NCCL_PAT_ENABLE", 2);
        if (mode != 2) return mode != 0;
        return group.local_gpus == 1 ||
               (all(plan.island_sizes(), [](int size) { return size == 1; }) && !plan.joins_nodes_by_nvlink());
    }
    if (!has_nvls(group, plan)) return false;
    const std::optional<bool> several = has_several_nodes(group, plan);
    if (algorithm == "NVLS") return collnet || !several.value_or(false);
    return several.value_or(true) && has_heads_for_nvls(plan);
}

} // namespace

ChoiceList read_choice_list(const std::string& value, const Strings& choices, const ReleaseBehaviour& behaviour) {
    ChoiceList result{.allowed = all_allow(choices)};
    const Strings clauses = behaviour.strict_algorithms ? words(value, ";") : Strings{value};
    for (const std::string& clause : clauses) {
        const Strings parts = behaviour.strict_algorithms ? words(clause, ":") : Strings{clause};
        if (parts.empty()) continue;
        const bool for_all = parts.size() == 1;
        if (for_all && &clause != clauses.data()) result.unknown_words.push_back(";" + clause); // only the first may
        const Strings allowed = read_words(parts[for_all ? 0 : 1], choices, result);
        bool applied = false;
        for (auto& [collective, list] : result.allowed) {
            if (!for_all && lower(collective) != lower(parts[0])) continue;
            list = allowed;
            applied = true;
        }
        if (!applied) result.unknown_words.push_back(parts[0]);
    }
    return result;
}

Algorithms plan_algorithms(const CommunicatorGroup& group, const Plan& plan, std::optional<Unknown>* doubt) {
    const Algorithms protocols = allowed_by("NCCL_PROTO", plan.behaviour.protocols, plan);
    Algorithms usable = allowed_by("NCCL_ALGO", plan.behaviour.algorithms, plan);
    for (auto& [collective, algorithms] : usable) {
        const Strings& own_protocols = protocols.at(collective);
        const Strings& existing = algorithms_of().at(collective);
        drop(algorithms, [&](const std::string& algorithm) {
            const bool simple_only = !is_one_of(algorithm, {"Ring", "Tree"});
            if (own_protocols.empty() || (simple_only && !contains(own_protocols, "Simple"))) return true;
            if (!contains(existing, algorithm)) return true;
            const Fact<bool> runs = attempt([&] { return can_run(algorithm, group, plan); });
            if (!runs.known() && doubt != nullptr) *doubt = Unknown{runs.reason()};
            return !runs.value_or(true);
        });
        if (algorithms.empty() && !own_protocols.empty() && !plan.behaviour.strict_algorithms) algorithms = {"Ring"};
    }
    return usable;
}

bool surely_runs_one_of(const Strings& collectives, const Job& job, const Plan& plan) {
    if (contains(collectives, "AllReduce")) return true; // if only as its barrier
    if (!plan.shape.spans_nodes() && plan.shape.local_ranks.value_or(Count{}).value < 2) return false;
    const Reading& reading = reading_of(job);
    if (any(reading.collectives.value_or({}), [&](const std::string& own) { return contains(collectives, own); }))
        return true;
    // A trainer broadcasts its model or gathers its shards, and a server gathers its results.
    const bool has_framework = (!reading.framework.empty() && framework_of(job).uses_torch) ||
                               !reading.roles.value_or({}).empty() || find_stage(job, Launcher::accelerate) != nullptr;
    return has_framework && contains(collectives, "Broadcast") && contains(collectives, "AllGather");
}

} // namespace preflight
