// The odd nodes first, and the rest as host lists.
#include "base/layout.h"
#include "report/colour.h"
#include "report/fleet_digest.h"
#include "report/fleet_formats.h"

namespace preflight {
namespace {

constexpr std::size_t standing_width = 9;
constexpr std::size_t usual_longest_list = 80;

/// Padded before it is painted, since the escapes take no room.
std::string standing_cell(Standing standing, const Style& style) {
    static const std::map<Standing, Colour> colours = {{Standing::pass, Colour::green},
                                                       {Standing::unknown, Colour::cyan},
                                                       {Standing::warn, Colour::yellow},
                                                       {Standing::fail, Colour::red}};
    const std::string word = upper(name_of(standing));
    return painted(word, colours.at(standing), style) + std::string(standing_width - word.size(), ' ');
}

class OddTable {
public:
    OddTable(const Fleet& fleet, const Style& style) : fleet_(&fleet), style_(style), groups_(odd_groups(fleet)) {
        constexpr std::size_t most_rows = 20;
        shown_ = style.verbose ? groups_.size() : std::min(groups_.size(), most_rows);
        for (std::size_t i = 0; i < shown_; ++i) {
            const std::size_t length = printable(hosts_of(groups_[i])).size();
            if (length <= style.width / 4) hosts_width_ = std::max(hosts_width_, length);
            kind_width_ = std::max(kind_width_, kind_of(groups_[i]).size());
        }
    }

    std::string text() const {
        std::string text = groups_.empty() ? "" : "\n";
        for (std::size_t i = 0; i < shown_; ++i) text += row(groups_[i]);
        std::map<Standing, OddGroup, std::greater<>> rest;
        for (std::size_t i = shown_; i < groups_.size(); ++i) append(rest[groups_[i].front()->standing()], groups_[i]);
        for (const auto& [standing, nodes] : rest)
            text += sformat("{}{}  ({} more; --verbose says why)\n", standing_cell(standing, style_),
                            printable(hosts_of(nodes)), nodes.size());
        return text;
    }

private:
    std::string kind_of(const OddGroup& group) const {
        constexpr std::size_t longest = 16;
        return shortened(printable(fleet_->kinds[group.front()->kind].model), longest);
    }

    /// A host list that is too long for its column has a line to itself, so that it can be copied whole.
    std::string row(const OddGroup& group) const {
        const std::string hosts = printable(hosts_of(group));
        const std::string indent(standing_width + hosts_width_ + 2, ' ');
        std::string text = standing_cell(group.front()->standing(), style_) + hosts;
        text += hosts.size() > hosts_width_ ? "\n" + indent : std::string(hosts_width_ + 2 - hosts.size(), ' ');
        text += sformat("{:<{}}", kind_of(group), kind_width_ + 2);
        const std::string lead = indent + std::string(kind_width_ + 2, ' ');
        std::string reasons;
        for (const std::string& reason : reasons_of(group)) reasons += wrapped(lead, reason, style_.width);
        return text + (reasons.empty() ? "\n" : reasons.substr(lead.size()));
    }

    const Fleet* fleet_;
    Style style_;
    std::vector<OddGroup> groups_;
    std::size_t shown_ = 0;
    std::size_t hosts_width_ = 0;
    std::size_t kind_width_ = 0;
};

std::string labelled(const std::string& heading, const std::string& text, const Style& style) {
    return wrapped(sformat("  {:<13}", heading), text, style.width);
}

std::string kind_text(const FleetKind& kind, const Fleet& fleet, const Style& style) {
    const std::string size =
        kind.nodes.size() == 1 ? "1 node, with no peer to compare" : counted(kind.nodes.size(), "node");
    std::string text = "\n" + wrapped("", kind.name + ": " + size, style.width);
    std::vector<const FleetNode*> passing;
    for (const std::size_t index : kind.nodes)
        if (fleet.nodes[index].standing() == Standing::pass) passing.push_back(&fleet.nodes[index]);
    if (!passing.empty()) text += labelled("pass", hosts_of(passing), style);
    for (const auto& [trait, census] : kind.traits) {
        const auto passes_unseen = [unseen = trait](const FleetNode* node) {
            const Fact<TraitValue>* value = lookup(node->record.values, unseen);
            return value != nullptr && !value->known();
        };
        if (style.verbose || census.is_split() || (kind.nodes.size() > 1 && any(passing, passes_unseen)))
            text +=
                labelled(std::string(trait->title),
                         census_text(census, kind.nodes.size(), style.verbose ? SIZE_MAX : usual_longest_list), style);
    }
    return text;
}

std::string closing_hints(const Fleet& fleet, const Style& style) {
    const bool has_job_faults = any(fleet.nodes, [](const FleetNode& node) {
        return any(node.findings, [](const SharedFinding& f) { return f->is_alarm() && f->owner == Owner::job; });
    });
    std::string text;
    if (has_job_faults && fleet.context == Context::job)
        text +=
            wrapped("", "A (job) finding is about the shell that took the snapshot; --context prolog leaves those out.",
                    style.width);
    if (const std::string line = exclude_line(fleet); !line.empty()) text += wrapped("", line, style.width);
    return text.empty() ? "" : "\n" + text;
}

} // namespace

std::string render_fleet_text(const Fleet& fleet, const Style& style) {
    std::string text = sformat("{}  {}    {}\n", trim(standing_cell(fleet.standing(), style)), fleet_coverage(fleet),
                               fleet_totals(fleet));
    if (!fleet.absent.empty())
        text += "\n" + wrapped(sformat("{:<{}}", "ABSENT", standing_width),
                               host_ranges(fleet.absent) + " sent no snapshot", style.width);
    text += OddTable(fleet, style).text();
    for (const FleetKind& kind : fleet.kinds) text += kind_text(kind, fleet, style);
    const std::vector<FleetNote> notes = notes_on(fleet, style.verbose ? SIZE_MAX : usual_longest_list);
    if (!notes.empty()) text += "\n";
    for (const FleetNote& note : notes) text += wrapped(sformat("{:<10}", note.heading), note.text, style.width);
    return text + closing_hints(fleet, style);
}

} // namespace preflight
