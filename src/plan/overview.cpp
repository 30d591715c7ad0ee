#include "plan/overview.h"

#include "base/lists.h"
#include "nccl/variables.h"

namespace preflight {

bool sees_jobs_libraries(const Facts& facts) { return !reading_of(facts.job).lost && !is_login_node(facts); }

bool sees_rdma(const Facts& facts) { return facts.verbs.known() && facts.verbs->library.loaded(); }

Strings network_devices(const Plan& plan) {
    if (plan.network->transport != Transport::socket) return mapped(plan.network->used_ports(), &Port::name);
    return mapped(plan.sockets->others, [](const ChosenInterface& chosen) { return chosen.interface.name; });
}

std::optional<std::size_t> gpus_with_gpudirect(const Plan& plan) {
    if (plan.network->used_ports().empty() || plan.network->plugin != nullptr || !plan.gpudirect.known())
        return std::nullopt;
    const Routes* routes = plan.routes.if_known();
    const bool is_offered = *plan.gpudirect != GpuDirect::none;
    if (is_offered && (routes == nullptr || routes->doubt_of_adapters)) return std::nullopt;
    return routes != nullptr ? count_of(routes->ranks, &RankRoutes::has_gpudirect) : 0;
}

std::optional<Unknown> doubt_of_routes(const Plan& plan) {
    if (!plan.routes.known()) return Unknown{plan.routes.reason()};
    if (plan.sees_every_rank()) return plan.routes->doubt();
    return Unknown{sformat("this process sees {} of {}", counted(plan.routes->ranks.size(), "GPU"),
                           counted(static_cast<std::size_t>(plan.local_ranks()), "rank"))};
}

std::optional<Algorithms> job_algorithms(const Plan& plan) {
    if (!plan.release.known() || plan.settings.unread) return std::nullopt;
    std::optional<Unknown> doubt;
    Algorithms algorithms = plan_algorithms({.count = 1, .spans_job = true}, plan, &doubt);
    if (doubt) return std::nullopt;
    return algorithms;
}

Environment job_wide_variables(const Plan& plan) {
    Environment variables;
    for (const auto& [name, setting] : plan.settings.in_force) {
        const Variable variable = variable_named(name);
        if (!variable.is_job_wide() || !is_variable_name(name) || setting.value.empty()) continue;
        if (!variable.takes_number())
            variables[name] = lower(setting.value);
        else if (setting.number && setting.number != variable.usual)
            variables[name] = std::to_string(*setting.number);
    }
    return variables;
}

std::vector<const Setting*> users_settings(const Plan& plan) {
    std::vector<const Setting*> settings;
    for (const auto& [name, setting] : plan.settings.in_force)
        if (variable_named(name).reader != Reader::launcher && name != "HOME") settings.push_back(&setting);
    return settings;
}

} // namespace preflight
