#include "compare/fleet.h"

#include <set>
#include <utility>

#include "base/lists.h"
#include "compare/fleet_growth.h"
#include "compare/fleet_kinds.h"
#include "compare/host_roll.h"

namespace preflight {
namespace {

bool replaces(const NodeRecord& later, const NodeRecord& earlier) {
    const std::optional<std::uint64_t>& now = later.totals.taken_at;
    const std::optional<std::uint64_t>& then = earlier.totals.taken_at;
    return now && then && now != then ? now > then : later.standing >= earlier.standing;
}

/// Whether the finding already says why a node differs in this trait.
bool accounts_for(const Finding& finding, const Trait& trait, const Criteria& criteria) {
    const Check* check = criteria.catalogue->find(finding.id);
    return check != nullptr && !is_cluster_check(finding.id) && contains(check->traits, trait.aspect);
}

/// The check under whose id the comparison is selected and waived.
const Check& check_that_compares(const Trait& trait, const Criteria& criteria) {
    return *first(criteria.catalogue->checks(), [&](const Check& check) {
        return is_cluster_check(check.id) && contains(check.traits, trait.aspect);
    });
}

bool is_waived(const FleetNode& node, const Trait& trait, const Criteria& criteria) {
    return any(node.record.waived,
               [&](const WaivedFinding& waived) { return accounts_for(waived.finding, trait, criteria); });
}

bool is_told(const FleetNode& node, const Trait& trait, const Criteria& criteria) {
    return any(node.findings, [&](const SharedFinding& finding) {
        return finding->is_alarm() && accounts_for(*finding, trait, criteria);
    });
}

/// A site waives a difference under the id of the cluster check for it, with the trait as the subject.
std::optional<WaivedFinding> own_waiver(const FleetNode& node, const Trait& trait, const Criteria& criteria) {
    if (criteria.waivers == nullptr) return std::nullopt;
    const Finding difference{.owner = Owner::node,
                             .subjects = {{Subject::Kind::aspect, std::string(trait.fleet_key)}},
                             .message = sformat("The node differs from its peers in its {}.", trait.title),
                             .fix = "make it like the others of its kind",
                             .id = check_that_compares(trait, criteria).id};
    return criteria.waivers->waive(difference, {node.host()});
}

bool lost_rail_with_gpu(const FleetNode& node, const Trait& trait) {
    return trait.aspect == Aspect::rails && any(node.differences, [](const PeerDifference& difference) {
               return difference.trait->aspect == Aspect::gpu_count;
           });
}

/// A fault that many nodes share must not make the sound ones odd.
bool is_model_for(const FleetNode& node, const Trait& trait, const Criteria& criteria) {
    return !is_waived(node, trait, criteria) && !lost_rail_with_gpu(node, trait) && !is_told(node, trait, criteria);
}

struct Support {
    std::size_t votes = 0;
    std::int64_t amount = 0;

    auto operator<=>(const Support&) const = default;
};

Strings best_supported(const std::map<std::string, Support>& support) {
    Strings best;
    for (const auto& [value, own] : support) {
        if (!best.empty() && own > support.at(best.front())) best.clear();
        if (best.empty() || own == support.at(best.front())) best.push_back(value);
    }
    return best;
}

Census take_census(const Trait& trait, const FleetKind& kind, const std::vector<FleetNode>& nodes,
                   const Criteria& criteria) {
    Census census;
    std::map<std::string, Support> support;
    for (const std::size_t index : kind.nodes) {
        const FleetNode& node = nodes[index];
        const Fact<TraitValue>* value = lookup(node.record.values, &trait);
        if (value == nullptr) continue;
        const TraitValue* known = value->if_known();
        if (known == nullptr) {
            census.unknown.add(node.host(), value->reason());
            continue;
        }
        census.hosts[known->text].push_back(node.host());
        if (!is_model_for(node, trait, criteria) || own_waiver(node, trait, criteria)) continue;
        support[known->text].amount = known->amount();
        if (trait.aspect != Aspect::gpu_count)
            ++support[known->text].votes; // no fault adds a GPU, so the most are the usual
    }
    census.usual = best_supported(support);
    return census;
}

void note_difference(FleetNode& node, const Trait& trait, const Strings& usual, const Criteria& criteria) {
    const Fact<TraitValue>* value = lookup(node.record.values, &trait);
    if (value == nullptr || !value->known() || usual.empty() || lost_rail_with_gpu(node, trait)) return;
    if (std::ranges::binary_search(usual, (*value)->text)) return;
    const std::optional<WaivedFinding> waiver = own_waiver(node, trait, criteria);
    if (waiver) node.record.waived.push_back(*waiver);
    const bool waived = waiver || is_waived(node, trait, criteria);
    node.differences.push_back({.trait = &trait,
                                .value = (*value)->text,
                                .usual = usual.size() > 2 ? "any of the commoner ones" : join(usual, " or "),
                                .waived = waived,
                                .is_told = is_told(node, trait, criteria)});
    if (!waived) node.record.standing = std::max(node.standing(), node.differences.back().standing());
}

void compare_with_peers(FleetKind& kind, std::vector<FleetNode>& nodes, const Criteria& criteria) {
    for (const Trait& trait : all_traits()) {
        if (trait.fleet_key.empty() || !criteria.selects(check_that_compares(trait, criteria))) continue;
        Census census = take_census(trait, kind, nodes, criteria);
        for (const std::size_t index : kind.nodes) note_difference(nodes[index], trait, census.usual, criteria);
        if (!census.usual.empty() || !census.unknown.empty()) kind.traits[&trait] = std::move(census);
    }
}

void put_worst_first(Fleet& fleet) {
    sort_with(fleet.nodes, [](const FleetNode& one, const FleetNode& other) {
        if (one.standing() != other.standing()) return one.standing() > other.standing();
        return is_host_before(one.host(), other.host());
    });
    for (FleetKind& kind : fleet.kinds) kind.nodes.clear();
    for (std::size_t i = 0; i < fleet.nodes.size(); ++i) fleet.kinds[fleet.nodes[i].kind].nodes.push_back(i);
}

/// In a folder, a node that has stopped sending leaves its last snapshot behind. The latest round is the time that a
/// quarter of the nodes have reached, so that one wrong clock or one retaken snapshot does not age all the others.
Strings stale_hosts(const std::vector<FleetNode>& nodes) {
    std::vector<std::uint64_t> times;
    for (const FleetNode& node : nodes)
        if (node.record.totals.taken_at) times.push_back(*node.record.totals.taken_at);
    if (times.empty()) return {};
    sort_with(times, std::greater());
    const std::uint64_t latest_round = times[times.size() / 4];
    Strings stale;
    for (const FleetNode& node : nodes)
        if (node.record.totals.taken_at.value_or(latest_round) + stale_after_hours * 3600 < latest_round)
            stale.push_back(node.host());
    return stale;
}

/// An expected host whose snapshot is stale is absent too, and is not judged by how it once was.
void call_roll(Fleet& fleet, const Strings& expected_hosts) {
    if (expected_hosts.empty()) return;
    const HostRoll expected(expected_hosts);
    const std::set<std::string> stale(fleet.stale.begin(), fleet.stale.end());
    for (FleetNode& node : fleet.nodes)
        if (const std::string* name = expected.find(node.host())) node.listed_as = *name;
    drop(fleet.nodes, [&](const FleetNode& node) { return !node.listed_as.empty() && stale.contains(node.host()); });
    const HostRoll present(mapped(fleet.nodes, &FleetNode::host));
    std::set<std::string> absent;
    for (const std::string& host : expected_hosts)
        if (present.find(host) == nullptr) absent.insert(host);
    fleet.absent.assign(absent.begin(), absent.end());
}

/// Growth is measured from the newest of the other snapshots, unless that is only a copy of the one that counts.
void keep_as_earlier(FleetNode& node, CounterReadings readings, const CounterReadings& counting) {
    if (readings != counting && (!node.earlier || readings.taken_at >= node.earlier->taken_at))
        node.earlier = std::move(readings);
}

bool is_go(Standing standing, const Criteria& criteria) {
    return criteria.report_only || standing < (criteria.strict ? Standing::unknown : Standing::fail);
}

} // namespace

bool is_host_before(std::string_view one, std::string_view other) {
    const auto length_of_number = [](std::string_view text) {
        return std::min(text.find_first_not_of("0123456789"), text.size());
    };
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
    const std::size_t start = one.substr(0, same).find_last_not_of("0123456789") + 1;
    return std::pair(length_of_number(one.substr(start)), one) <
           std::pair(length_of_number(other.substr(start)), other);
}

Action FleetNode::action() const {
    const auto is_open = [](const PeerDifference& difference) { return !difference.waived && !difference.is_told; };
    Action most = Action::none;
    for (const SharedFinding& finding : findings) most = std::max(most, finding->action.value_or(Action::none));
    // A difference may follow from a finding, so it calls for a person only where no finding calls for anything.
    return most == Action::none && any(differences, is_open) ? Action::service : most;
}

Strings Fleet::hosts_to_exclude() const {
    Strings hosts = absent;
    for (const FleetNode& node : nodes)
        if (node.standing() == Standing::fail) hosts.push_back(node.listed_as.empty() ? node.host() : node.listed_as);
    return hosts;
}

Standing Fleet::standing() const {
    if (!absent.empty()) return Standing::fail;
    Standing worst = nodes.empty() ? Standing::unknown : nodes.front().standing();
    if (!unread.empty()) worst = std::max(worst, Standing::unknown);
    for (const FleetKind& kind : kinds)
        for (const auto& [trait, census] : kind.traits)
            if (census.is_split()) worst = std::max(worst, Standing::warn);
    return worst;
}

std::size_t Fleet::count(Standing standing) const {
    return static_cast<std::size_t>(std::ranges::count(nodes, standing, &FleetNode::standing));
}

SharedFinding FleetGatherer::shared(Finding finding) {
    const auto printed = [](const Finding& f) {
        return std::tie(f.id, f.severity, f.owner, f.subjects, f.message, f.evidence, f.fix, f.action, f.place,
                        f.price);
    };
    const std::size_t hash =
        std::hash<std::string>()(finding.id + finding.message + finding.fix + join(finding.evidence));
    const auto known = findings_.find(hash);
    if (known != findings_.end() && printed(*known->second) == printed(finding)) return known->second;
    finding.cures.clear();
    return findings_[hash] = std::make_shared<const Finding>(std::move(finding));
}

void FleetGatherer::add(NodeRecord record) {
    const auto [entry, is_new] = nodes_.try_emplace(record.totals.host);
    FleetNode& node = entry->second;
    if (!is_new) ++node.snapshots;
    if (!is_new && !replaces(record, node.record))
        return keep_as_earlier(node, std::move(record.counters), node.record.counters);
    if (!is_new) keep_as_earlier(node, std::move(node.record.counters), record.counters);
    node.findings.clear();
    for (Finding& finding : std::exchange(record.findings, {})) node.findings.push_back(shared(std::move(finding)));
    node.record = std::move(record);
}

Fleet FleetGatherer::conclude(const Criteria& criteria, const Strings& expected_hosts) && {
    Fleet fleet{.context = criteria.context, .unread = std::move(unread_)};
    fleet.nodes.reserve(nodes_.size());
    for (auto& [host, node] : nodes_) fleet.nodes.push_back(std::move(node));
    fleet.stale = stale_hosts(fleet.nodes);
    call_roll(fleet, expected_hosts);
    for (FleetNode& node : fleet.nodes) judge_growth(node, criteria);
    fleet.kinds = sort_into_kinds(fleet.nodes);
    for (FleetKind& kind : fleet.kinds) compare_with_peers(kind, fleet.nodes, criteria);
    put_worst_first(fleet);
    for (FleetNode& node : fleet.nodes) node.record.totals.go = is_go(node.standing(), criteria);
    fleet.go = is_go(fleet.standing(), criteria);
    return fleet;
}

} // namespace preflight
