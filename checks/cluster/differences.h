#pragma once

#include "compare/cluster_facts.h"
#include "engine/check.h"
#include "preconditions.h"

namespace preflight {

inline Precondition ranks_exchanged() {
    return unless([](const Input& in) { return !in.cluster->exchanged; }, "these are snapshots");
}

/// A comparison that some node had no part in cannot pass.
inline void doubt_if_blind(const Input& in, const UnknownOn& blind = {}) {
    if (!blind.empty()) in.doubt = blind.as_unknown();
    if (!in.cluster->heard_every_rank()) in.doubt = Unknown{"not every rank was heard"};
}

struct Difference {
    Aspect trait = Aspect::nccl;
    std::string what; ///< "the NCCL release"
    Severity severity = Severity::warn;
    Owner owner = Owner::node;
    std::string harm;
    std::string fix;
    Subjects affects;
};

/// Against the majority, whose nodes are not named. With no majority each group is listed, and all are named.
inline Finding describe_difference(const Groups& groups, const Difference& difference) {
    std::size_t total = 0;
    for (const auto& [value, hosts] : groups) total += hosts.size();
    const auto* majority = first(groups, [&](const auto& group) { return 2 * group.second.size() > total; });
    const auto shown = [](const std::string& value) { return value.empty() ? "unset" : value; };
    Finding finding{.severity = difference.severity,
                    .owner = difference.owner,
                    .subjects = {Subject::of(difference.trait)},
                    .affects = difference.affects,
                    .fix = difference.fix};
    Strings odd;
    for (const auto& group : groups) {
        if (&group == majority) continue;
        odd.push_back(sformat("{} on {}", shown(group.first), host_list(group.second)));
        append(finding.nodes, group.second);
    }
    finding.message = sformat(
        "The nodes differ in {}: {}{}. {}", difference.what, prose_list(odd),
        majority != nullptr ? sformat(", against {} on the other {}", shown(majority->first), majority->second.size())
                            : "",
        difference.harm);
    return finding;
}

inline Outcome judge_differences(const Input& in, const std::vector<Difference>& differences) {
    doubt_if_blind(in);
    std::vector<Finding> findings;
    bool compared = false;
    for (const Difference& difference : differences) {
        if (const UnknownOn* blind = lookup(in.cluster->unknown_traits, difference.trait)) doubt_if_blind(in, *blind);
        const Groups* groups = lookup(in.cluster->traits, difference.trait);
        if (groups == nullptr) continue;
        compared |= groups->size() > 1 || groups->begin()->second.size() > 1;
        if (groups->size() > 1) findings.push_back(describe_difference(*groups, difference));
    }
    return compared ? findings : not_applicable("fewer than two nodes have " + differences.front().what);
}

} // namespace preflight
