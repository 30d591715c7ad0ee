// A grid of nodes, each of which opens its findings.
#include "base/layout.h"
#include "report/fleet_digest.h"
#include "report/fleet_formats.h"
#include "report/page.h"
#include "report/page_style.h"

namespace preflight {
namespace {

constexpr std::size_t longest_list_on_page = 300;

std::string standing_html(Standing standing) {
    return sformat("<b class=\"{}\">{}</b>", name_of(standing), upper(name_of(standing)));
}

std::string odd_table_html(const Fleet& fleet) {
    constexpr std::size_t most_rows = 12;
    const std::vector<OddGroup> groups = odd_groups(fleet);
    if (groups.empty()) return "";
    std::string html = "<h2>Odd nodes</h2>\n<table class=\"faults\">\n";
    for (std::size_t i = 0; i < std::min(groups.size(), most_rows); ++i) {
        const FleetNode* node = groups[i].front();
        html += sformat("<tr><td>{}</td><td><a href=\"#node-{}\">{}</a></td><td>{}</td></tr>\n",
                        standing_html(node->standing()), node - fleet.nodes.data(),
                        escaped(shortened(hosts_of(groups[i]), longest_list_on_page)),
                        join(mapped(reasons_of(groups[i]), escaped), "<br>"));
    }
    html += "</table>\n";
    if (groups.size() > most_rows) html += "<p class=\"dim\">The other odd nodes are marked in the grid.</p>\n";
    return html;
}

std::string kind_html(const FleetKind& kind, const Fleet& fleet) {
    const std::vector<GridCell> cells = mapped(kind.nodes, [&](std::size_t index) {
        const FleetNode& node = fleet.nodes[index];
        return GridCell{.host = node.host(), .standing = node.standing(), .target = sformat("node-{}", index)};
    });
    std::string html = sformat("<h2>{} <small>{}</small></h2>\n{}<dl>\n", escaped(kind.name),
                               counted(kind.nodes.size(), "node"), grid_html(cells));
    for (const auto& [trait, census] : kind.traits) {
        const std::string text = escaped(census_text(census, kind.nodes.size(), longest_list_on_page));
        html += sformat("<dt>{}</dt><dd>{}</dd>\n", std::string(trait->title),
                        census.is_split() ? "<b class=\"warn\">" + text + "</b>" : text);
    }
    return html + "</dl>\n";
}

std::string panel_html(std::size_t index, const Fleet& fleet) {
    const FleetNode& node = fleet.nodes[index];
    const NodeRecord& record = node.record;
    const std::string taken = record.totals.taken_at ? "; taken " + time_text(*record.totals.taken_at) : "";
    std::string html =
        sformat("<section class=\"panel {}\" id=\"node-{}\"><a class=\"close\" href=\"#closed\">Close</a>\n"
                "<h2>{} {}</h2>\n<p class=\"dim\">{}; profile {}{}</p>\n",
                name_of(node.standing()), index, standing_html(node.standing()), escaped(node.host()),
                escaped(fleet.kinds[node.kind].name), escaped(record.totals.profile), taken);
    for (const SharedFinding& finding : node.findings) html += finding_html(*finding);
    for (const PeerDifference& difference : node.differences)
        html +=
            sformat("<article class=\"{}\"><h3><b>{}</b> {}</h3></article>\n", difference.waived ? "waived" : "warn",
                    difference.waived ? "WAIVED" : "WARN", escaped(difference_text(difference)));
    for (const WaivedFinding& waived : record.waived) html += waived_html(waived);
    if (node.findings.empty() && node.differences.empty() && record.waived.empty())
        html += "<p>Nothing was found.</p>\n";
    if (!record.why_unknown.empty())
        html += "<p>A part of the hardware is unknown: " + escaped(record.why_unknown) + "</p>\n";
    if (!record.unknown_checks.empty())
        html += "<p class=\"dim\">Could not look: " + escaped(join(record.unknown_checks)) + "</p>\n";
    return html + "</section>\n";
}

} // namespace

std::string render_fleet_html(const Fleet& fleet, const Style& style) {
    // "Close" leads to a target that is fixed to the window, so the page does not scroll.
    std::string body = sformat("<span id=\"closed\"></span>\n<h1>{} {}</h1>\n<p class=\"dim\">{}. Choose a node to see "
                               "its findings.</p>\n<dl>\n",
                               standing_html(fleet.standing()), fleet_coverage(fleet), fleet_totals(fleet));
    if (!fleet.absent.empty()) body += term_html("absent", host_list(fleet.absent));
    for (const FleetNote& note : notes_on(fleet, longest_list_on_page)) body += term_html(note.heading, note.text);
    body += "</dl>\n" + odd_table_html(fleet);
    for (const FleetKind& kind : fleet.kinds) body += kind_html(kind, fleet);
    body += origin_html(style);
    for (std::size_t i = 0; i < fleet.nodes.size(); ++i) body += panel_html(i, fleet);
    return page_html(upper(name_of(fleet.standing())) + " " + fleet_coverage(fleet), fleet_style, std::move(body));
}

} // namespace preflight
