// A fleet in few words, for a terminal and for a page.
#pragma once

#include "compare/fleet.h"

namespace preflight {

/// Nodes of one kind that are odd in the same way. They point into the fleet.
using OddGroup = std::vector<const FleetNode*>;

/// The worst first, and of those the rarest.
std::vector<OddGroup> odd_groups(const Fleet& fleet);
/// A line for each fault and difference, in the words of the group's first node.
Strings reasons_of(const OddGroup& group);
/// As Slurm and clush take them.
std::string hosts_of(const std::vector<const FleetNode*>& nodes);

/// One finding or difference, and all the nodes that have it. It points into the fleet.
struct FleetFault {
    Standing standing = Standing::warn;
    std::string title;
    const Finding* finding = nullptr; ///< the first node's; null for a difference
    bool is_alike = true;             ///< every node has the same words for it
    std::vector<const FleetNode*> nodes;
};

/// The worst first, and of those the commonest.
std::vector<FleetFault> faults_of(const Fleet& fleet);

/// "driver 575.57.08, where its peers have 580.65.06"
std::string difference_text(const PeerDifference& difference);
/// The usual value, or each of those that tie.
std::string usual_text(const Census& census, std::size_t nodes, std::size_t longest_list);
/// The nodes on which it is unknown, and why.
std::string unknown_text(const Census& census, std::size_t nodes, std::size_t longest_list);
/// Both of those.
std::string census_text(const Census& census, std::size_t nodes, std::size_t longest_list);

/// "500 nodes of 2 kinds"
std::string fleet_coverage(const Fleet& fleet);
/// "1 fail, 3 warn, 496 pass, 1 input not read"
std::string fleet_totals(const Fleet& fleet);

/// "To leave out the nodes that fail: --exclude=node03", or nothing.
std::string exclude_line(const Fleet& fleet);

struct FleetNote {
    std::string heading;
    std::string text;
};

/// The waivers, the checks that could not look, the hosts that came twice, and the age of the snapshots.
std::vector<FleetNote> notes_on(const Fleet& fleet, std::size_t longest_list);

} // namespace preflight
