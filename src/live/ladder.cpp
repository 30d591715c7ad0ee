#include "live/ladder.h"

#include <set>

#include "plan/peer_pairs.h"

namespace preflight {
namespace {

/// Each level gives up the farthest pairs that are left. The last keeps only NVLink, and so suits any node.
std::vector<CureTrial> narrower_p2p_levels(const std::vector<PeerPair>& pairs) {
    std::set<PathType, std::greater<>> levels;
    for (const PeerPair& pair : filtered(pairs, &PeerPair::crosses_pcie)) levels.insert(pair.path);
    if (levels.empty()) return {};
    levels.erase(levels.begin());
    levels.insert(PathType::nvl);
    return mapped(levels, [](PathType level) {
        return CureTrial{.turns_off = NcclFeature::p2p, .variable = "NCCL_P2P_LEVEL", .value = name_of(level)};
    });
}

std::vector<CureTrial> features_to_turn_off(const Plan& plan, const Trials& so_far) {
    const auto may_be = [](const std::function<bool()>& is_so) { return attempt(is_so).value_or(true); };
    std::vector<CureTrial> cures;
    if (plan.local.cumem.value_or(true))
        cures.push_back({.turns_off = NcclFeature::cumem, .variable = "NCCL_CUMEM_ENABLE", .value = "0"});
    if (may_be([&] { return plan.nvls->is_on(); })) {
        const bool is_suspect = so_far.multicast.known() && so_far.multicast->bound == 0;
        cures.insert(is_suspect ? cures.begin() : cures.end(),
                     {.turns_off = NcclFeature::nvls, .variable = "NCCL_NVLS_ENABLE", .value = "0"});
    }
    if (may_be([&] { return plan.routes->uses(Carrier::net) && any(plan.routes->ranks, &RankRoutes::has_gpudirect); }))
        cures.push_back({.turns_off = NcclFeature::gpudirect, .variable = "NCCL_NET_GDR_LEVEL", .value = "LOC"});
    return cures;
}

} // namespace

bool has_bad_copy(const Trials& trials, const Plan& plan) {
    if (!trials.copies.known()) return false;
    const std::vector<PeerPair> pairs = attempt([&] { return p2p_pairs(plan); }).value_or({});
    return any(trials.copies->copies, [&](const PeerCopy& copy) {
        return !copy.worked() && any(pairs, [&](const PeerPair& pair) { return pair.carried(copy); });
    });
}

std::vector<CureTrial> cures_to_try(const Facts& facts, const Plan& plan, const Trials& so_far,
                                    const Criteria& criteria) {
    const Fact<std::vector<PeerPair>> pairs = attempt([&] { return p2p_pairs(plan); });
    std::vector<CureTrial> cures = narrower_p2p_levels(pairs.value_or({}));
    const auto after_levels = std::ssize(cures);
    append(cures, features_to_turn_off(plan, so_far));
    if (!pairs.known() || !pairs->empty()) {
        // Over PCIe it costs little, and over NVLink more than anything else.
        const bool is_cheap = all(pairs.value_or({}), &PeerPair::crosses_pcie);
        cures.insert(is_cheap ? cures.begin() + after_levels : cures.end(),
                     {.turns_off = NcclFeature::p2p, .variable = "NCCL_P2P_DISABLE", .value = "1"});
    }
    const Strings& read = plan.nccl()->variables;
    return filtered(cures, [&](const CureTrial& cure) {
        if (contains(criteria.keep, cure.variable) || (!read.empty() && !contains(read, cure.variable))) return false;
        const Facts cured = facts_with(facts, cure);
        return !has_bad_copy(so_far, make_plan(cured));
    });
}

Facts facts_with(Facts facts, const CureTrial& cure) {
    facts.job.command_variables[cure.variable] = cure.value;
    return facts;
}

} // namespace preflight
