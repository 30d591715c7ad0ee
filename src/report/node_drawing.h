// All that a page draws of one node. It is plain data, so that another node can send it.
#pragma once

#include "report/path_tables.h"

namespace preflight {

/// The NVLinks of one GPU.
struct GpuLinks {
    int gpu = 0;
    int to_switch = 0;
    std::vector<int> to_gpus; ///< for each link, the GPU at its other end; -1 if that is not known
    int down = 0;
};

struct NodeDrawing {
    std::string host;
    std::vector<MapNode> cpus;
    std::vector<GpuLinks> nvlinks; ///< empty on a node without any
    std::vector<PathGrid> tables;
    std::vector<LegendEntry> legend;
    std::string doubt;
    /// What each of its own alarms is about, by id. In a job's report, a finding has the subjects of all its nodes.
    std::map<std::string, Subjects> faults;
};

/// From a node's own report.
NodeDrawing drawing_of(const Report& report);

/// The node of a job that its worst finding singles out; empty if no finding does.
std::string host_at_fault(const Report& job);

} // namespace preflight
