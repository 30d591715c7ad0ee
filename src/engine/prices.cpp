#include "engine/prices.h"

#include "plan/speed.h"

namespace preflight {
namespace {

/// A smaller difference is one of rounding, or of latency.
constexpr double least_ratio = 1.02;

std::optional<double> busbw_on(const Facts& facts) {
    const Fact<Speed> speed = expected_speed(make_plan(facts));
    return speed.known() ? std::optional(speed->busbw) : std::nullopt;
}

std::optional<Price> price_of(const Finding& finding, const Facts& facts, const Plan& plan) {
    if (finding.cures.empty() && !finding.repair) return std::nullopt;
    const Fact<Speed> now = expected_speed(plan);
    if (!now.known()) return std::nullopt;
    Facts cured = finding.cures.empty() ? facts : with_cure(facts, finding.cures.front());
    if (finding.cures.empty()) finding.repair(cured);
    const double after = busbw_on(cured).value_or(0);
    if (after < least_ratio * now->busbw) return std::nullopt;
    return Price::of(now->busbw, after);
}

} // namespace

void price_note(Finding& note, const Input& in) {
    note.price = price_of(note, in.facts, in.plan);
    if (!note.price) return;
    note.background = false;
    if (note.price->gain() >= 2 && !in.profile.severities.contains(note.id)) note.severity = Severity::warn;
}

void price_alarms(std::vector<Finding>& findings, const Facts& facts, const Plan& plan, const Catalogue& catalogue) {
    for (Finding& finding : findings) {
        const Check* check = finding.is_alarm() && !finding.price ? catalogue.find(finding.id) : nullptr;
        if (check != nullptr && check->slows == Slows::as_modelled) finding.price = price_of(finding, facts, plan);
    }
}

void price_advice(Advice& advice, const Facts& facts, const Plan& plan) {
    for (Change& change : advice.recommended) {
        const std::string cost = cost_of(change.cure);
        if (cost.empty()) continue;
        const Fact<Speed> now = expected_speed(plan);
        const std::optional<double> after = now.known() ? busbw_on(with_cure(facts, change.cure)) : std::nullopt;
        if (!after || least_ratio * *after > now->busbw) continue;
        change.cure.cost =
            sformat("{}: about {} GB/s in place of {} (modelled)", cost, speed_text(*after), speed_text(now->busbw));
        for (Change& automatic : advice.automatic)
            if (automatic.cure.does_same_as(change.cure)) automatic.cure.cost = change.cure.cost;
    }
}

std::string price_text(const Price& price) {
    return sformat("about {} GB/s, and {} once cured (modelled)", speed_text(price.now()), speed_text(price.cured()));
}

} // namespace preflight
