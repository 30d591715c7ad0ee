#include "compare/fleet_growth.h"

namespace preflight {
namespace {

/// Under the id of the check for that counter, so that it is selected, graded and waived as that check is.
std::optional<Finding> finding_on(const Growth& growth, const NodeRecord& record, const Criteria& criteria) {
    const Counter& counter = *growth.now.counter;
    const Check* check =
        first(criteria.catalogue->checks(), [&](const Check& each) { return contains(each.traits, counter.aspect); });
    if (check == nullptr || !criteria.selects(*check)) return std::nullopt;
    const std::optional<Severity>* graded = lookup(record.severities, check->id);
    const std::optional<Severity> severity = graded != nullptr ? *graded : Severity::warn;
    if (!severity) return std::nullopt;
    return Finding{.severity = *severity,
                   .owner = Owner::node,
                   .subjects = {growth.now.device},
                   .message = sformat("The node counted {}. If that goes on, it may end a job.", growth.text()),
                   .evidence = {sformat("the counter went from {} to {}", growth.before, growth.now.value)},
                   .fix = std::string(counter.fix),
                   .action = severity == Severity::info ? Action::none : check->action,
                   .id = check->id};
}

} // namespace

void judge_growth(FleetNode& node, const Criteria& criteria) {
    if (!node.earlier) return;
    NodeRecord& record = node.record;
    node.growth = growth_between(*node.earlier, record.counters);
    for (const Growth& growth : node.growth) {
        std::optional<Finding> finding = growth.is_alarming ? finding_on(growth, record, criteria) : std::nullopt;
        if (!finding) continue;
        const auto waived =
            criteria.waivers != nullptr ? criteria.waivers->waive(*finding, {node.host()}) : std::nullopt;
        if (waived) {
            record.waived.push_back(*waived);
            continue;
        }
        record.standing = std::max(record.standing, standing_of(finding->severity));
        node.findings.push_back(std::make_shared<const Finding>(std::move(*finding)));
    }
}

} // namespace preflight
