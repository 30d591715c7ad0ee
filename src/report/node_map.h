// The node's devices and the job's paths between them, as a report shows them.
#pragma once

#include "engine/subject.h"
#include "plan/plan.h"

namespace preflight {

/// One box in a drawing of the node.
struct MapNode {
    enum class Kind { cpu, pci_switch, gpu, adapter };

    Kind kind = Kind::cpu;
    std::string label;
    std::string detail;
    Subjects subjects;  ///< a finding on one of these marks it
    bool in_use = true; ///< by this job
    std::vector<MapNode> children;
};
VALUES(MapNode::Kind, "cpu", "switch", "gpu", "adapter")

/// A port, or with sockets an interface.
struct MapAdapter {
    std::string name;
    std::string detail;
    Subject subject;
    std::optional<std::size_t> route; ///< its index in a rank's adapters; none if NCCL does not use it
};

struct MapRank {
    int gpu = 0;
    std::string numa_node;
    RankRoutes routes;
};

struct NodeMap {
    std::vector<MapNode> cpus;
    std::vector<MapAdapter> adapters;
    std::vector<MapRank> ranks;
    bool knows_gpudirect = false; ///< a plugin decides that by itself
    /// Why the ranks' routes are missing, or may not be NCCL's.
    std::optional<Unknown> doubt;

    /// The names of those with the best path from the rank.
    Strings best_adapters(const MapRank& rank) const;
};

NodeMap map_node(const Facts& facts, const Plan& plan);

} // namespace preflight
