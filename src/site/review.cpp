#include "site/review.h"

#include <set>

namespace preflight {
namespace {

void review_waivers(const SiteTables& tables, const std::vector<NodeName>& nodes, const std::string& today,
                    SiteReview& review) {
    for (const Waiver& waiver : tables.waivers) {
        const std::string its_name = sformat("{}: the waiver for {}", waiver.place, waiver.finding);
        if (waiver.until < today) review.remarks.push_back({.text = sformat("{} ended on {}", its_name, waiver.until)});
        if (!nodes.empty() && !any(nodes, [&](const NodeName& node) { return waiver.hosts.has(node.host); }))
            review.remarks.push_back({.text = its_name + " matches no node"});
    }
}

class ProfileRoll {
public:
    ProfileRoll(const SiteTables& tables, const std::string& usual_profile)
        : kinds_(&tables.kinds), usual_{.profile = usual_profile.empty() ? "auto" : usual_profile,
                                        .why = "no [[nodes]] matches"} {}

    /// A node whose product is unknown is listed with each table that it may get.
    void add(const NodeName& node) {
        std::string condition;
        for (const NodeKind& kind : *kinds_) {
            const Fact<bool> matches = kind.includes(node);
            if (!matches.value_or(true)) continue;
            used_.insert(&kind);
            if (kind.is_guess)
                return enter({.profile = "auto", .why = kind.place + " has a mistake" + condition}, node);
            if (matches.known()) return enter({.profile = kind.profile, .why = kind.place + condition}, node);
            enter({.profile = kind.profile,
                   .why = sformat("{}, if the product is {}", kind.place, join(kind.products, " or "))},
                  node);
            condition = ", for any other product";
        }
        enter({.profile = usual_.profile, .why = usual_.why + condition}, node);
    }

    void conclude(const std::vector<NodeName>& nodes, SiteReview& review) const {
        review.uses = uses_;
        for (const NodeKind& kind : *kinds_) {
            if (kind.is_guess || used_.contains(&kind)) continue;
            const bool is_hidden = any(nodes, [&](const NodeName& node) { return kind.includes(node).value_or(true); });
            review.remarks.push_back(
                {.text = sformat("{}: this [[nodes]] {}", kind.place,
                                 is_hidden ? "is never used, since earlier ones take its nodes" : "matches no node")});
        }
    }

private:
    void enter(const ProfileUse& use, const NodeName& node) {
        auto same = std::ranges::find(uses_, use.why, &ProfileUse::why);
        if (same == uses_.end()) same = uses_.insert(same, use);
        same->hosts.push_back(node.host);
    }

    const std::vector<NodeKind>* kinds_;
    ProfileUse usual_;
    std::set<const NodeKind*> used_;
    std::vector<ProfileUse> uses_;
};

} // namespace

SiteReview review_site(const SiteTables& tables, const std::string& usual_profile, const std::vector<NodeName>& nodes,
                       const std::string& today) {
    SiteReview review{.path = tables.path,
                      .kinds = count_of(tables.kinds, [](const NodeKind& kind) { return !kind.is_guess; }),
                      .waivers = tables.waivers.size()};
    Strings errors;
    for (const BadTable& table : tables.bad) add_once(errors, table.error);
    for (const std::string& error : errors) review.remarks.push_back({Severity::fail, error});
    review_waivers(tables, nodes, today, review);
    ProfileRoll roll(tables, usual_profile);
    for (const NodeName& node : nodes) roll.add(node);
    if (!nodes.empty()) roll.conclude(nodes, review);
    return review;
}

} // namespace preflight
