#pragma once

#include "engine/check.h"
#include "plan/peer_pairs.h"

namespace preflight {

/// The pairs that will use P2P over PCIe, and that no trial has settled.
inline std::vector<PeerPair> untried_pcie_pairs(const Input& in) {
    const CopyTrial* trial = in.facts.trials ? in.facts.trials->copies.if_known() : nullptr;
    return filtered(p2p_pairs(in.plan), [&](const PeerPair& pair) {
        const auto is_its_own = [&](const PeerCopy& copy) { return pair.carried(copy); };
        return pair.crosses_pcie() && (trial == nullptr || !any(trial->copies, is_its_own));
    });
}

inline std::string how_to_settle_p2p(const Input& in) {
    return in.facts.trials ? "run --live again when the GPUs are free, with the trial live.peer-copy"
                           : "run once with --live: it settles this, and finds the cure if one is needed";
}

} // namespace preflight
