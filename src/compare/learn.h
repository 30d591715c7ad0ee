// One profile from many nodes of a kind.
#pragma once

#include "compare/traits.h"
#include "site/profiles.h"

namespace preflight {

/// What one node gives to a profile.
struct NodeFigures {
    std::string host;
    TraitValues values;
    std::vector<Finding> faults; ///< those that make it no model for others
};

/// Throws Unknown if the node's GPUs cannot be seen.
NodeFigures figures_of(const Facts& facts, const Catalogue& catalogue);

struct LearnedProfile {
    Profile profile;
    Strings remarks; ///< who was outvoted, and which faults were seen
};

/// Each figure is settled by its trait's vote. Throws InputError for a mix of kinds, for a figure that needs a majority
/// and has none, and, unless `allows_faults`, for one that only faulty nodes vouch for. There must be a node.
LearnedProfile follow_majority(const std::vector<NodeFigures>& nodes, bool allows_faults);

} // namespace preflight
