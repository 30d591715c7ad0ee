// The pairs of the job's GPUs that will write straight into each other's memory.
#pragma once

#include "plan/plan.h"

namespace preflight {

/// It points into the plan.
struct PeerPair {
    const JobGpu* one = nullptr;
    const JobGpu* other = nullptr;
    PathType path = PathType::nvl;

    bool crosses_pcie() const { return path >= PathType::pix; }
    /// In either direction.
    bool carried(const PeerCopy& copy) const;
    /// "GPUs 0 and 1 (PHB)"
    std::string text() const;
};

/// Those for which NCCL will choose P2P. Throws Unknown if the routes are in doubt.
std::vector<PeerPair> p2p_pairs(const Plan& plan);

} // namespace preflight
