#include "report/fleet_formats.h"
#include "report/metrics.h"

namespace preflight {
namespace {

constexpr Gauge verdict_gauge{"fleet_node", "1 for each node, with its kind and verdict."};
constexpr Gauge difference_gauge{"fleet_difference", "1 for each way in which a node differs from its peers."};
constexpr Gauge nodes_gauge{"fleet_nodes", "Nodes by verdict."};
constexpr Gauge split_gauge{"fleet_split", "Values that tie, where the nodes of a kind have no usual one."};
constexpr Gauge absent_gauge{"fleet_absent", "1 for each host that was expected, and has no snapshot."};
constexpr Gauge unread_gauge{"fleet_unread_inputs", "Snapshots and files that could not be read."};

} // namespace

std::string render_fleet_prometheus(const Fleet& fleet) {
    Metrics metrics(fleet.context);
    for (const std::string& name : names_of(Standing{}))
        metrics.sample(nodes_gauge, {{"verdict", name}}) = fleet.count(*value_named<Standing>(name));
    metrics.sample(unread_gauge) = fleet.unread.size();
    metrics.add_run("", !fleet.nodes.empty());
    for (const std::string& host : fleet.absent) metrics.sample_of(host, absent_gauge) = 1;
    for (const FleetKind& kind : fleet.kinds)
        for (const auto& [trait, census] : kind.traits)
            if (census.is_split())
                metrics.sample(split_gauge, {{"kind", kind.name}, {"trait", std::string(trait->fleet_key)}}) =
                    census.usual.size();
    for (const FleetNode& node : fleet.nodes) {
        metrics.sample_of(node.host(), verdict_gauge,
                          {{"kind", fleet.kinds[node.kind].name}, {"verdict", name_of(node.standing())}}) = 1;
        metrics.add_node(node.record.totals);
        for (const SharedFinding& finding : node.findings) metrics.add_finding(node.host(), *finding);
        for (const WaivedFinding& waived : node.record.waived) metrics.add_waived(node.host(), waived);
        for (const PeerDifference& difference : node.differences)
            metrics.sample_of(node.host(), difference_gauge,
                              {{"trait", std::string(difference.trait->fleet_key)},
                               {"value", difference.value},
                               {"usual", difference.usual},
                               {"waived", difference.waived ? "true" : "false"}}) = 1;
    }
    return metrics.text();
}

} // namespace preflight
