// The keys are a promise to scripts: add, never rename or remove.
#include "report/finding_json.h"
#include "report/fleet_formats.h"

namespace preflight {
namespace {

Json difference_json(const PeerDifference& difference) {
    return {{"trait", std::string(difference.trait->fleet_key)},
            {"value", difference.value},
            {"usual", difference.usual},
            {"waived", difference.waived}};
}

Json fleet_node_json(const FleetNode& node, const Fleet& fleet) {
    const NodeRecord& record = node.record;
    Json traits = Json::object();
    for (const auto& [trait, value] : record.values)
        traits[std::string(trait->fleet_key)] = value.known() ? Json(value->text) : Json();
    return {{"host", node.host()},
            {"verdict", name_of(node.standing())},
            {"go", record.totals.go},
            {"action", name_of(node.action())},
            {"kind", fleet.kinds[node.kind].name},
            {"profile", record.totals.profile},
            {"taken_at", or_null(record.totals.taken_at)},
            {"snapshots", node.snapshots},
            {"traits", traits},
            {"differences", mapped(node.differences, difference_json)},
            {"counters", mapped(node.growth, growth_json)},
            {"findings", mapped(node.findings, [](const SharedFinding& f) { return finding_json(*f); })},
            {"waived", mapped(record.waived, waived_json)},
            {"unknown_checks", record.unknown_checks}};
}

Json kind_json(const FleetKind& kind, const Fleet& fleet) {
    Json traits = Json::object();
    for (const auto& [trait, census] : kind.traits) {
        Json values = Json::array();
        for (const auto& [value, hosts] : census.hosts) values.push_back({{"value", value}, {"nodes", hosts.size()}});
        traits[std::string(trait->fleet_key)] = {
            {"usual", census.usual}, {"values", values}, {"unknown", census.unknown.hosts.size()}};
    }
    const Strings hosts = mapped(kind.nodes, [&](std::size_t index) { return fleet.nodes[index].host(); });
    return {{"name", kind.name}, {"nodes", hosts.size()}, {"hosts", host_list(hosts)}, {"traits", traits}};
}

} // namespace

std::string render_fleet_json(const Fleet& fleet) {
    Json counts = Json::object();
    for (const std::string& name : names_of(Standing{})) counts[name] = fleet.count(*value_named<Standing>(name));
    const Json head = {{"schema", 1},
                       {"verdict", name_of(fleet.standing())},
                       {"go", fleet.go},
                       {"context", name_of(fleet.context)},
                       {"nodes_checked", fleet.nodes.size()},
                       {"counts", counts},
                       {"unread", fleet.unread},
                       {"absent", fleet.absent},
                       {"exclude", host_list(fleet.hosts_to_exclude())},
                       {"kinds", mapped(fleet.kinds, [&](const FleetKind& kind) { return kind_json(kind, fleet); })}};
    // A node to a line: a tree of them all would take many times the room of its text.
    std::string text = json_text(head, 2);
    text.replace(text.rfind("\n}"), std::string::npos, ",\n  \"nodes\": [");
    for (const FleetNode& node : fleet.nodes)
        text += (&node == fleet.nodes.data() ? "\n    " : ",\n    ") + json_text(fleet_node_json(node, fleet));
    text += "\n  ]\n}\n";
    return text;
}

} // namespace preflight
