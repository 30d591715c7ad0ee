// The keys are a promise to scripts: add, never rename or remove.
#include "base/json.h"

#include "report/finding_json.h"
#include "report/formats.h"

namespace preflight {
namespace {

Json rank_json(const MapRank& rank, const NodeMap& map) {
    Json transports = Json::array();
    for (const PeerRoute& peer : rank.routes.peers)
        transports.push_back(peer.path.type == PathType::loc ? Json() : Json(name_of(peer.carrier)));
    Json adapter_paths = Json::object();
    for (const MapAdapter& adapter : map.adapters)
        if (adapter.route) adapter_paths[adapter.name] = name_of(rank.routes.adapters[*adapter.route].path.type);
    return {{"gpu", rank.gpu},
            {"paths", mapped(rank.routes.peers, [](const PeerRoute& peer) { return name_of(peer.path.type); })},
            {"transports", transports},
            {"adapters", map.best_adapters(rank)},
            {"adapter_paths", adapter_paths},
            {"gpudirect", map.knows_gpudirect ? Json(rank.routes.has_gpudirect()) : Json()}};
}

Json ranks_json(const NodeMap& map) {
    if (map.doubt) return nullptr;
    return mapped(map.ranks, [&](const MapRank& rank) { return rank_json(rank, map); });
}

Json bounds_json(const std::optional<Bounds>& bounds) {
    if (!bounds) return nullptr;
    return {{"least", bounds->least}, {"most", bounds->most}};
}

Json launcher_json(const LauncherSeen& launcher) {
    return {{"name", launcher.name}, {"place", or_null(launcher.place)}};
}

Json plan_json(const PlanSummary& plan) {
    Json json = {{"program", or_null(plan.program)}, {"nccl", nullptr}, {"bootstrap", nullptr}, {"network", nullptr}};
    if (!plan.nccl_path.empty())
        json["nccl"] = {{"path", plan.nccl_path},
                        {"version", or_null(plan.nccl_version)},
                        {"cuda", or_null(plan.nccl_cuda)},
                        {"built_for", or_null(plan.built_for)}};
    if (!plan.bootstrap_interface.empty())
        json["bootstrap"] = {{"interface", plan.bootstrap_interface}, {"address", plan.bootstrap_address}};
    if (!plan.transport.empty())
        json["network"] = {{"transport", plan.transport},
                           {"devices", plan.devices},
                           {"gids", plan.gids},
                           {"plugin", or_null(plan.plugin)},
                           {"gpudirect", or_null(plan.gpudirect)}};
    json["gpus"] = plan.gpu_uuids;
    json["nvls"] = or_null(plan.nvls);
    json["launchers"] = mapped(plan.launchers, launcher_json);
    json["meeting_point"] = or_null(plan.meeting_point);
    json["nodes"] = or_null(plan.nodes);
    json["local_ranks"] = or_null(plan.local_ranks);
    json["ranks"] = or_null(plan.ranks);
    json["communicators"] = or_null(plan.communicators);
    json["variables"] = Json::object();
    for (const VariableInEffect& variable : plan.variables)
        json["variables"][variable.name] = {{"value", variable.value}, {"origin", variable.origin}};
    json["per_rank"] = ranks_json(plan.map);
    json["algorithms"] = or_null(plan.algorithms);
    json["busbw"] = speed_json(plan.busbw.value_or(0));
    json["shm_bytes"] = bounds_json(plan.shm_bytes);
    json["multicast_slots"] = bounds_json(plan.multicast_slots);
    return json;
}

Json all_reduce_json(const Measurement& measured) {
    return {{"nodes", measured.nodes},
            {"ranks", measured.ranks},
            {"bytes", measured.bytes},
            {"algbw", measured.bandwidth.algorithm},
            {"busbw", measured.bandwidth.bus},
            {"expected_busbw", speed_json(measured.expected)},
            {"nccl_estimate", speed_json(measured.nccl_estimate)}};
}

Json blind_spot_json(const BlindSpot& spot) {
    Json json = {{"message", spot.missing}, {"fix", spot.fix}};
    if (!spot.nodes.empty()) json["nodes"] = spot.nodes;
    return json;
}

Json untried_json(const Untried& part) { return {{"what", part.what}, {"how", part.how}}; }

Json check_json(const CheckResult& check) {
    Json json = {{"id", check.id}, {"status", name_of(check.status)}};
    if (!check.reason.empty()) json["reason"] = check.reason;
    return json;
}

Json limits_json(const std::map<Resource, std::uint64_t>& limits) {
    Json json = Json::object();
    for (const auto& [resource, value] : limits)
        json[name_of(resource)] = value == unlimited ? Json("unlimited") : Json(value);
    return json;
}

Json costs_json(const Changes& changes) {
    Json json = Json::object();
    for (const Change& change : changes)
        if (const std::string cost = cost_of(change.cure); !cost.empty())
            for (const std::string& name : change.cure.variables()) json[name] = cost;
    return json;
}

Json reason_json(const Change& change) {
    return {{"commands", shell_commands(change.cure)},
            {"finding", change.finding.id},
            {"message", change.finding.message},
            {"cost", or_null(cost_of(change.cure))}};
}

} // namespace

std::string render_json(const Report& report) {
    const Cure advice = combined(report.advice.recommended);
    Json json = {{"schema", 1},
                 {"verdict", name_of(report.verdict())},
                 {"go", report.go()},
                 {"sure", report.sure()},
                 {"host", report.host},
                 {"context", name_of(report.context)},
                 {"nodes_checked", report.nodes_checked},
                 {"profile", report.profile},
                 {"label", or_null(report.label)},
                 {"plan", plan_json(report.plan)},
                 {"findings", mapped(report.findings, finding_json)},
                 {"not_seen", mapped(report.blind_spots, blind_spot_json)},
                 {"untried", mapped(untried_parts(report), untried_json)},
                 {"waived", mapped(report.waived, waived_json)},
                 {"checks", mapped(report.checks, check_json)},
                 {"env",
                  {{"set", advice.set},
                   {"unset", advice.unset},
                   {"job_wide", filtered(advice.variables(), is_job_wide)},
                   {"withheld", combined(report.advice.withheld()).variables()},
                   {"costs", costs_json(report.advice.recommended)}}},
                 {"limits", limits_json(advice.raise)}};
    if (report.plan.all_reduce) json["all_reduce"] = all_reduce_json(*report.plan.all_reduce);
    if (!report.not_applied.empty()) json["not_applied"] = report.not_applied;
    if (const Cure applied = combined(report.applied); !applied.empty())
        json["applied"] = {{"set", applied.set},
                           {"unset", applied.unset},
                           {"limits", limits_json(applied.raise)},
                           {"why", mapped(report.applied, reason_json)}};
    if (!report.foresight) return json_text(json, 2) + "\n";
    json["job"] = {{"name", report.foresight->name}, {"location", location_json(report.foresight->place)}};
    return json_text(json) + "\n";
}

} // namespace preflight
