#include "report/diff_formats.h"

#include "base/json.h"
#include "base/layout.h"
#include "report/colour.h"
#include "report/finding_json.h"

namespace preflight {
namespace {

std::string section_heading(Section section) {
    static const std::map<Section, std::string> headings = {{Section::plan, "What NCCL will do differently"},
                                                            {Section::variables, "Variables"},
                                                            {Section::software, "Software"},
                                                            {Section::hardware, "Hardware"},
                                                            {Section::limits, "Limits"},
                                                            {Section::findings, "Findings"}};
    return headings.at(section);
}

std::string side_text(const char* name, const DiffSide& side, const Style& style) {
    const NodeTotals& totals = side.totals;
    const std::string taken = totals.taken_at ? "  taken " + time_text(*totals.taken_at) : "";
    return wrapped(sformat("{:<6}", name),
                   sformat("{}  {}  profile {}{}", totals.host, name_of(side.verdict), totals.profile, taken),
                   style.width);
}

std::string change_text(const SnapshotChange& change) {
    const auto shown = [&](const std::optional<std::string>& value) -> std::string {
        if (!value) return change.section == Section::variables ? "(unset)" : "(none)";
        return value->empty() ? "(empty)" : *value;
    };
    std::string text = sformat("{} -> {}", shown(change.good), shown(change.bad));
    if (!change.devices.empty()) text += sformat("  ({})", prose_list(change.devices));
    if (change.note.empty()) return text;
    return text + (change.section == Section::findings ? ": " + change.note : "  (" + change.note + ")");
}

Json side_json(const DiffSide& side) {
    return {{"host", side.totals.host},
            {"verdict", name_of(side.verdict)},
            {"profile", side.totals.profile},
            {"taken_at", or_null(side.totals.taken_at)}};
}

Json snapshot_change_json(const SnapshotChange& change) {
    return {{"section", name_of(change.section)}, {"name", change.name},        {"devices", change.devices},
            {"good", or_null(change.good)},       {"bad", or_null(change.bad)}, {"note", or_null(change.note)}};
}

} // namespace

std::string render_diff_text(const SnapshotDiff& diff, const Style& style) {
    std::string text = side_text("good", diff.good, style) + side_text("bad", diff.bad, style);
    std::size_t name_width = 0;
    for (const SnapshotChange& change : diff.changes)
        name_width = std::max(name_width, std::min(printable(change.name).size(), style.width / 3));
    std::optional<Section> section;
    for (const SnapshotChange& change : diff.changes) {
        if (section != change.section)
            text += "\n" + painted(section_heading(change.section), Colour::cyan, style) + "\n";
        section = change.section;
        text += wrapped(sformat("  {:<{}}  ", printable(change.name), name_width), change_text(change), style.width);
    }
    if (!diff.growth.empty()) text += "\n" + painted("Counters that grew", Colour::cyan, style) + "\n";
    for (const Growth& growth : diff.growth)
        text += wrapped("  ",
                        sformat("{}  ({} -> {}{})", growth.text(), growth.before, growth.now.value,
                                growth.is_alarming ? "" : ", which is normal"),
                        style.width);
    if (diff.is_same())
        text +=
            diff.uncompared.empty() ? "\nNothing that matters differs.\n" : "\nNothing that both know of differs.\n";
    if (!diff.uncompared.empty()) text += "\nNot compared\n";
    std::map<std::string, Strings> names_by_reason;
    for (const Uncompared& each : diff.uncompared) names_by_reason[each.reason].push_back(each.name);
    for (const auto& [reason, names] : names_by_reason) text += wrapped("  ", join(names) + ": " + reason, style.width);
    return text;
}

std::string render_diff_json(const SnapshotDiff& diff) {
    const auto uncompared_json = [](const Uncompared& each) {
        return Json{{"name", each.name}, {"reason", each.reason}};
    };
    const Json json = {{"schema", 1},
                       {"same", diff.is_same()},
                       {"good", side_json(diff.good)},
                       {"bad", side_json(diff.bad)},
                       {"differences", mapped(diff.changes, snapshot_change_json)},
                       {"counters", mapped(diff.growth, growth_json)},
                       {"not_compared", mapped(diff.uncompared, uncompared_json)}};
    return json_text(json, 2) + "\n";
}

} // namespace preflight
