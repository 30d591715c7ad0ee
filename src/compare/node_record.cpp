#include "compare/node_record.h"

namespace preflight {
namespace {

/// A snapshot for a fleet is often taken with no job in sight: on a login node, or in an administrator's shell.
bool only_misses_a_job(const Finding& finding, const Facts& facts) {
    if (finding.owner == Owner::node) return false;
    if (facts.devices.known() && facts.devices->gpus.empty()) return true;
    return contains(finding.subjects, Subject::of(Aspect::nccl)) && facts.software.known() &&
           !facts.software->program.needs_nccl && !facts.software->resolutions.front().nccl;
}

std::string why_hardware_is_unknown(const Facts& facts) {
    for (const std::string& reason :
         {facts.devices.reason(), facts.nvml.reason(), facts.verbs.reason(), facts.system.reason()})
        if (!reason.empty()) return reason;
    return "";
}

} // namespace

NodeRecord make_record(const Judgement& judgement, const Profile& profile) {
    const auto& [facts, plan] = *judgement.node;
    NodeRecord record{.totals = totals_of(judgement, true),
                      .why_unknown = why_hardware_is_unknown(facts),
                      .build = build_of(facts),
                      .gpu_model = gpu_model_of(facts),
                      .values = traits_of(facts, plan, [](const Trait& trait) { return !trait.fleet_key.empty(); }),
                      .counters = read_counters(facts),
                      .severities = profile.severities,
                      .waived = judgement.waived};
    if (plan.shape.one_node() || record.build.gpus == 0) // it has no peer to fall out with
        std::erase_if(record.values, [](const auto& entry) { return entry.first->stops_job; });
    if (!record.why_unknown.empty()) record.standing = Standing::unknown;
    for (const Finding& finding : judgement.findings) {
        if ((!finding.is_alarm() && finding.background) || only_misses_a_job(finding, facts)) continue;
        record.findings.push_back(finding);
        record.standing = std::max(record.standing, standing_of(finding.severity));
    }
    for (const CheckResult& check : judgement.checks)
        if (check.status == Status::unknown) record.unknown_checks.push_back(check.id);
    return record;
}

} // namespace preflight
