// A fleet's faults, and a grid of its nodes, each of which opens its findings.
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

/// "15 of 198 fail, and 2 are absent"
std::string headline_of(const Fleet& fleet) {
    const Standing worst = fleet.nodes.empty() ? Standing::unknown : fleet.nodes.front().standing();
    std::string text = sformat("{} of {} {}", fleet.count(worst), fleet.nodes.size(), name_of(worst));
    if (fleet.nodes.empty()) text = "No node was judged";
    Strings others;
    if (!fleet.absent.empty()) others.push_back(sformat("{} absent", fleet.absent.size()));
    if (!fleet.unread.empty()) others.push_back(counted(fleet.unread.size(), "input") + " not read");
    if (worst < Standing::warn && fleet.standing() == Standing::warn) others.emplace_back("peers differ");
    return others.empty() ? text : text + ", " + join(others);
}

std::string fault_row_html(Standing standing, const Strings& hosts, const std::string& what) {
    return sformat("<article class=\"fault {}\"><div><h3>{} {}</h3><code>{}</code></div>\n<div>{}</div></article>\n",
                   name_of(standing), standing_html(standing), counted(hosts.size(), "node"),
                   escaped(shortened(host_ranges(hosts), longest_list_on_page)), what);
}

std::string fault_html(const FleetFault& fault, const Fleet& fleet) {
    const FleetNode& node = *fault.nodes.front();
    std::string what = sformat("<h3>{}</h3>", escaped(fault.title));
    if (fault.finding != nullptr) {
        const std::string whose =
            fault.is_alike
                ? ""
                : sformat("On <a href=\"#node-{}\">{}</a>: ", &node - fleet.nodes.data(), escaped(node.host()));
        what += sformat("<p>{}{}</p>{}", whose, escaped(fault.finding->message), fix_html(*fault.finding));
    }
    return fault_row_html(fault.standing, mapped(fault.nodes, &FleetNode::host), what);
}

std::string faults_html(const Fleet& fleet) {
    constexpr std::size_t most_rows = 30;
    std::string html;
    if (!fleet.absent.empty()) html += fault_row_html(Standing::fail, fleet.absent, "<h3>sent no fresh snapshot</h3>");
    const std::vector<FleetFault> faults = faults_of(fleet);
    for (std::size_t i = 0; i < std::min(faults.size(), most_rows); ++i) html += fault_html(faults[i], fleet);
    if (faults.size() > most_rows)
        html += sformat("<p class=\"dim\">For {} more, choose a node in the grid.</p>\n", faults.size() - most_rows);
    return html.empty() ? "" : "<h2>By fault</h2>\n" + html;
}

/// All the grids have cells of one size.
std::string grids_html(const Fleet& fleet) {
    constexpr std::size_t most_with_names = 256;
    Strings hosts = mapped(fleet.nodes, &FleetNode::host);
    append(hosts, fleet.absent);
    const GridShape shape = grid_shape(hosts, most_with_names);
    std::string html;
    const auto add = [&](const std::string& name, const std::vector<GridCell>& cells) {
        html += sformat("<h2>{} <small>{}</small></h2>\n{}", escaped(name), counted(cells.size(), "node"),
                        grid_html(cells, shape));
    };
    for (const FleetKind& kind : fleet.kinds) {
        add(kind.name, mapped(kind.nodes, [&](std::size_t index) {
                const FleetNode& node = fleet.nodes[index];
                return GridCell{.host = node.host(), .standing = node.standing(), .target = sformat("node-{}", index)};
            }));
        html += "<dl class=\"usual\">\n";
        for (const auto& [trait, census] : kind.traits) {
            if (census.usual.empty()) continue;
            const std::string text = escaped(usual_text(census, kind.nodes.size(), longest_list_on_page));
            html += sformat("<div><dt>{}</dt><dd>{}</dd></div>\n", std::string(trait->title),
                            census.is_split() ? "<b class=\"warn\">" + text + "</b>" : text);
        }
        html += "</dl>\n";
    }
    if (!fleet.absent.empty())
        add("Absent", mapped(fleet.absent, [](const std::string& host) {
                return GridCell{.host = host, .standing = Standing::fail};
            }));
    return html;
}

/// What asks for nothing now. What is unknown comes last.
std::string foot_html(const Fleet& fleet) {
    std::string notes;
    std::string unknown;
    for (const OddGroup& group : odd_groups(fleet))
        if (group.front()->standing() == Standing::unknown)
            unknown += sformat("<li>{}: {}</li>\n", escaped(shortened(hosts_of(group), longest_list_on_page)),
                               escaped(join(reasons_of(group), "; ")));
    for (const FleetKind& kind : fleet.kinds) {
        std::map<std::string, Strings> traits_by_text;
        for (const auto& [trait, census] : kind.traits)
            if (!census.unknown.empty())
                traits_by_text[unknown_text(census, kind.nodes.size(), longest_list_on_page)].emplace_back(
                    trait->title);
        for (const auto& [text, traits] : traits_by_text)
            unknown += sformat("<li>{}: {} {}</li>\n", escaped(kind.name), prose_list(traits), escaped(text));
    }
    for (const FleetNote& note : notes_on(fleet, longest_list_on_page)) {
        if (note.heading == "unknown")
            unknown += sformat("<li>{}</li>\n", escaped(note.text));
        else
            notes += term_html(note.heading, note.text);
    }
    return (notes.empty() ? "" : "<h2>Notes</h2>\n<dl>\n" + notes + "</dl>\n") +
           (unknown.empty() ? "" : "<h2>Unknown</h2>\n<ul class=\"dim\">\n" + unknown + "</ul>\n");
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
    for (const PeerDifference& difference : node.differences) {
        const std::string mark = difference.waived ? "waived" : name_of(difference.standing());
        html += sformat("<article class=\"{}\"><h3><b>{}</b> {}</h3></article>\n", mark, upper(mark),
                        escaped(difference_text(difference)));
    }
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
    const std::string headline = headline_of(fleet);
    // "Close" leads to a target that is fixed to the window, so the page does not scroll.
    std::string body =
        sformat("<span id=\"closed\"></span>\n<h1><b class=\"{}\">{}</b></h1>\n", name_of(fleet.standing()), headline);
    if (!exclude_line(fleet).empty())
        body += sformat("<pre class=\"exclude\">{}</pre>\n", escaped(exclude_option(fleet.hosts_to_exclude())));
    body += sformat("<p class=\"dim\">{}: {}. Choose a node in the grid to see its findings.</p>\n",
                    fleet_coverage(fleet), fleet_totals(fleet));
    body += faults_html(fleet) + grids_html(fleet) + foot_html(fleet) + origin_html(style);
    for (std::size_t i = 0; i < fleet.nodes.size(); ++i) body += panel_html(i, fleet);
    return page_html(headline, fleet_style, std::move(body));
}

} // namespace preflight
