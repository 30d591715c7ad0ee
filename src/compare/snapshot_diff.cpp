#include "compare/snapshot_diff.h"

namespace preflight {
namespace {

bool are_alike(const OutlineEntry& one, const OutlineEntry& other) {
    constexpr double tolerance = 0.95;
    if (!one.size || !other.size) return *one.value == *other.value;
    const auto [smaller, larger] = std::minmax(*one.size, *other.size);
    return static_cast<double>(smaller) >= tolerance * static_cast<double>(larger);
}

class Differ {
public:
    Differ(Outline good, Outline bad) : good_(std::move(good)), bad_(std::move(bad)) {}

    void compare_into(SnapshotDiff& diff) const {
        for (const std::string& name : names_of(Section{})) {
            const Section section = *value_named<Section>(name);
            for (const OutlineEntry& entry : good_.entries) {
                if (entry.section != section) continue;
                const OutlineEntry* bad = bad_.find(entry);
                compare(bad != nullptr ? *bad : entry, &entry, bad, diff);
            }
            for (const OutlineEntry& entry : bad_.entries)
                if (entry.section == section && good_.find(entry) == nullptr) compare(entry, nullptr, &entry, diff);
        }
    }

private:
    /// What a snapshot could not look for is not absent from it.
    static std::optional<std::string> why_unknown(const OutlineEntry* own, const OutlineEntry& either,
                                                  const Outline& outline) {
        if (own != nullptr) return own->value.known() ? std::nullopt : std::optional(own->value.reason());
        const Unknown* gap = lookup(outline.gaps, either.topic);
        return gap != nullptr ? std::optional(gap->reason) : std::nullopt;
    }

    void compare(const OutlineEntry& either, const OutlineEntry* good, const OutlineEntry* bad,
                 SnapshotDiff& diff) const {
        const bool is_in_both = good != nullptr && bad != nullptr;
        const std::optional<std::string> good_gap = why_unknown(good, either, good_);
        const std::optional<std::string> bad_gap = why_unknown(bad, either, bad_);
        const bool is_absent = (good == nullptr && !good_gap) || (bad == nullptr && !bad_gap);
        if ((is_absent && either.needs_both) || (good_gap && bad_gap)) return;
        if (good_gap || bad_gap) {
            const std::string& name = is_in_both || is_absent ? either.name : either.topic;
            if (!contains(mapped(diff.uncompared, &Uncompared::name), name))
                diff.uncompared.push_back({name, good_gap ? "in GOOD, " + *good_gap : "in BAD, " + *bad_gap});
        } else if (!is_in_both || !are_alike(*good, *bad)) {
            add_change(either, value_of(good), value_of(bad), diff.changes);
        }
    }

    static std::optional<std::string> value_of(const OutlineEntry* entry) {
        return entry != nullptr ? std::optional(*entry->value) : std::nullopt;
    }

    static void add_change(const OutlineEntry& entry, const std::optional<std::string>& good,
                           const std::optional<std::string>& bad, std::vector<SnapshotChange>& changes) {
        auto same = std::ranges::find_if(changes, [&](const SnapshotChange& change) {
            return change.section == entry.section && change.name == entry.name && change.good == good &&
                   change.bad == bad;
        });
        if (same == changes.end()) same = changes.insert(same, {entry.section, entry.name, {}, good, bad, entry.note});
        if (!entry.device.empty()) same->devices.push_back(entry.device);
    }

    Outline good_;
    Outline bad_;
};

DiffSide side_of(const Judgement& snapshot) { return {totals_of(snapshot, true), snapshot.verdict()}; }

} // namespace

SnapshotDiff diff_snapshots(const Judgement& good, const Judgement& bad) {
    const bool same_host = good.host == bad.host;
    SnapshotDiff diff{.good = side_of(good), .bad = side_of(bad)};
    Differ(outline_of(good, same_host), outline_of(bad, same_host)).compare_into(diff);
    if (same_host) diff.growth = growth_between(read_counters(good.node->facts), read_counters(bad.node->facts));
    return diff;
}

} // namespace preflight
