// Which ports are the job's rails: NCCL gives each GPU the adapters that are nearest to it.
#pragma once

#include <functional>

#include "plan/gpus.h"
#include "plan/network.h"

namespace preflight {

/// GPUs that share the same nearest ports.
struct RailGroup {
    std::vector<JobGpu> gpus;
    std::vector<Port> ports;
};

/// Higher is nearer: 0 across NUMA nodes, 1 within one, more for each PCI bridge in common.
int nearness(const JobGpu& gpu, const Port& port);
inline constexpr int behind_one_switch = 2;

std::vector<RailGroup> rail_groups(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports);

/// The ports that are nearest to one of the GPUs, and so will carry its traffic.
std::vector<Port> rails_among(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports);

/// The ports that fail the test and leave a GPU short. A spare beside enough good ones is no loss, and neither is the
/// second port of a card in use.
std::vector<Port> lost_rails(const std::vector<JobGpu>& gpus, const std::vector<Port>& ports,
                             const std::function<bool(const Port&)>& is_good);

} // namespace preflight
