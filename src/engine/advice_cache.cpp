#include "engine/advice_cache.h"

#include "base/lists.h"

namespace preflight {
namespace {

bool asks_for_same(const Finding& one, const Finding& other) {
    return one.id == other.id && one.severity == other.severity && one.subjects == other.subjects &&
           std::ranges::equal(one.cures, other.cures, &Cure::does_same_as);
}

} // namespace

const Advice* AdviceCache::find(const std::vector<Finding>& findings) const {
    const std::vector<Finding> alarms = filtered(findings, is_curable_alarm);
    const Entry* cached =
        first(known_, [&](const Entry& each) { return std::ranges::equal(each.alarms, alarms, asks_for_same); });
    return cached != nullptr ? &cached->advice : nullptr;
}

void AdviceCache::add(const std::vector<Finding>& findings, const Advice& advice) {
    constexpr std::size_t most = 64;
    if (known_.size() < most && find(findings) == nullptr)
        known_.push_back({filtered(findings, is_curable_alarm), advice});
}

} // namespace preflight
