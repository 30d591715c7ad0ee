#include "plan/peer_pairs.h"

namespace preflight {

bool PeerPair::carried(const PeerCopy& copy) const {
    return (copy.from == one->index && copy.to == other->index) || (copy.from == other->index && copy.to == one->index);
}

std::string PeerPair::text() const { return sformat("GPUs {} and {} ({})", one->index, other->index, name_of(path)); }

std::vector<PeerPair> p2p_pairs(const Plan& plan) {
    const std::vector<JobGpu>& gpus = plan.gpus->used;
    std::vector<PeerPair> pairs;
    if (gpus.size() < 2 || p2p_level_in(plan.settings, plan.behaviour) == PathType::loc) return pairs;
    if (plan.routes->doubt_of_peers) throw Unknown{*plan.routes->doubt_of_peers};
    for (std::size_t a = 0; a < gpus.size(); ++a)
        for (std::size_t b = a + 1; b < gpus.size(); ++b)
            if (const PeerRoute& route = plan.routes->ranks[a].peers[b]; route.carrier == Carrier::p2p)
                pairs.push_back({.one = &gpus[a], .other = &gpus[b], .path = route.path.type});
    return pairs;
}

} // namespace preflight
