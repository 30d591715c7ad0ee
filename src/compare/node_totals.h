#pragma once

#include "engine/judge.h"

namespace preflight {

/// What the metrics say of one node, apart from its findings.
struct NodeTotals {
    std::string host;
    std::string profile;
    std::string nccl_version;
    std::string transport;
    std::optional<std::uint64_t> taken_at; ///< of its snapshot
    bool go = true;
    bool sure = true;
    std::map<Status, std::size_t> checks;
};

/// `is_stored`: the facts come from a snapshot, so their age matters.
NodeTotals totals_of(const Judgement& judgement, bool is_stored);

} // namespace preflight
