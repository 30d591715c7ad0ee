#include "engine/advice.h"

namespace preflight {
namespace {

using Worst = std::map<std::pair<std::string, std::string>, Severity>;

/// The alarms of a survey, by id and variable.
Worst alarms_in(const Survey& result) {
    Worst worst;
    for (const Finding& finding : result.findings) {
        if (finding.severity == Severity::info) continue;
        Severity& severity = worst[{finding.id, finding.variable}];
        severity = std::max(severity, finding.severity);
    }
    return worst;
}

bool is_dead_end(const std::string& name, const std::string& value, const Plan& plan) {
    if (!is_variable_name(name) || value != printable(value) || has_text(name, "TIMEOUT")) return true;
    if (is_one_of(name, {"NCCL_IB_DISABLE", "NCCL_P2P_DISABLE", "NCCL_SHM_DISABLE"}) && !is_one_of(value, {"", "0"}))
        return true;
    const NcclLibrary* nccl = plan.libraries.known() ? plan.nccl() : nullptr;
    if (nccl == nullptr || nccl->variables.empty() || !name.starts_with("NCCL_")) return false;
    return !contains(nccl->variables, name) && !any((*plan.libraries)->plugins, [&](const auto& plugin) {
        return contains(plugin.second.variables, name);
    });
}

bool conflicts(const Cure& cure, const Advice& advice) {
    if (any(cure.raise, [&](const auto& limit) { return advice.raise.contains(limit.first); })) return true;
    const auto taken = [&](const std::string& name) {
        return advice.set.contains(name) || contains(advice.unset, name);
    };
    return any(cure.set, [&](const auto& entry) { return taken(entry.first); }) || any(cure.unset, taken);
}

bool is_improvement(const Survey& before, const Survey& after, const Finding& finding) {
    const Worst old_alarms = alarms_in(before);
    const Worst new_alarms = alarms_in(after);
    // Making a check blind is not a cure.
    for (std::size_t i = 0; i < after.checks.size(); ++i)
        if (after.checks[i].status == Status::unknown && before.checks[i].status == Status::found) return false;
    return !new_alarms.contains({finding.id, finding.variable}) && all(new_alarms, [&](const auto& alarm) {
        return any(old_alarms,
                   [&](const auto& old) { return old.first.first == alarm.first.first && old.second >= alarm.second; });
    });
}

void record(Advice& advice, const Cure& cure, const Plan& plan) {
    advice.set.insert(cure.set.begin(), cure.set.end());
    append(advice.unset, cure.unset);
    for (const auto& [name, value] : cure.raise) advice.raise[name] = value;
    Strings names = cure.unset;
    for (const auto& [name, value] : cure.set) names.push_back(name);
    if (!names.empty() && !cure.cost.empty()) advice.costs[names.back()] = cure.cost;
    append(advice.job_wide, filtered(names, is_job_wide));
    if (any(names, is_job_wide) && !cure.same_on_every_node && !plan.shape.one_node()) append(advice.withheld, names);
}

} // namespace

bool is_job_wide(const std::string& name) {
    return has_text(name, "CHANNELS") || has_text(name, "CHUNKSIZE") || name.ends_with("_CTAS") ||
           is_one_of(name, {"NCCL_NVLS_ENABLE",
                            "NCCL_IB_DISABLE",
                            "NCCL_P2P_DISABLE",
                            "NCCL_SHM_DISABLE",
                            "NCCL_ALGO",
                            "NCCL_PROTO",
                            "NCCL_NET",
                            "NCCL_NET_PLUGIN",
                            "NCCL_BUFFSIZE",
                            "NCCL_MNNVL_ENABLE",
                            "NCCL_CUMEM_ENABLE",
                            "NCCL_COLLNET_ENABLE",
                            "NCCL_RUNTIME_CONNECT",
                            "NCCL_SOCKET_FAMILY",
                            "NCCL_COMM_ID",
                            "NCCL_CROSS_NIC",
                            "NCCL_PXN_DISABLE",
                            "NCCL_P2P_PXN_LEVEL",
                            "NCCL_IB_QPS_PER_CONNECTION",
                            "NCCL_IB_ADDR_FAMILY",
                            "NCCL_IB_ROCE_VERSION_NUM",
                            "NCCL_GRAPH_FILE",
                            "NCCL_OOB_NET_ENABLE",
                            "NCCL_SYM_TMA_ENABLE",
                            "NCCL_PAT_ENABLE"});
}

Cure Advice::safe_part() const {
    Cure cure = whole();
    for (const std::string& name : withheld) {
        cure.set.erase(name);
        std::erase(cure.unset, name);
    }
    return cure;
}

Facts with_cure(Facts facts, const Cure& cure) {
    facts.advised = true;
    for (const std::string& name : cure.unset) facts.environment.erase(name);
    for (const auto& [name, value] : cure.set) facts.environment[name] = value;
    if (!facts.system.known()) return facts;
    for (const auto& [name, value] : cure.raise) {
        Limit& limit = facts.system->limits.resources[name];
        limit.soft = std::min(value, limit.hard);
    }
    return facts;
}

Advice prove_advice(const Facts& facts, const std::vector<Finding>& findings, const Standard& standard) {
    Advice advice;
    const auto curable = [](const Finding& finding) {
        return finding.severity != Severity::info && !finding.cures.empty();
    };
    if (!any(findings, curable)) return advice;

    Standard everything = standard; // a cure must not break what the user chose not to look at
    everything.only = everything.skip = everything.require = {};
    const Plan plan = make_plan(facts);
    Facts current = facts;
    Survey before = survey(facts, plan, everything);
    const auto try_cure = [&](const Finding& finding, const Cure& cure) {
        if (conflicts(cure, advice) || !all(cure.unset, is_variable_name) ||
            any(cure.set, [&](const auto& entry) { return is_dead_end(entry.first, entry.second, plan); }))
            return false;
        Facts cured = with_cure(current, cure);
        Survey after = survey(cured, make_plan(cured), everything);
        if (!is_improvement(before, after, finding)) return false;
        record(advice, cure, plan);
        current = std::move(cured);
        before = std::move(after);
        return true;
    };
    // One cure can uncover a finding, or make another's cure hold, so start again after each. Each removes an alarm.
    for (bool progress = true; progress;) {
        Survey shown = before;
        std::erase_if(shown.findings, [&](const Finding& finding) { return !standard.selects(finding.id); });
        merge_consequences(shown, *standard.catalogue);
        progress = any(filtered(shown.findings, curable), [&](const Finding& finding) {
            return any(finding.cures, [&](const Cure& cure) { return try_cure(finding, cure); });
        });
    }
    return advice;
}

} // namespace preflight
