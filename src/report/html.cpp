// The report as one page that loads nothing and runs nothing.
#include "report/drawing_html.h"
#include "report/formats.h"
#include "report/page.h"

namespace preflight {
namespace {

std::string heading_html(const Report& report) {
    Verdict mark = report.is_plain_go() ? Verdict::pass : Verdict::warn;
    if (report.decision != Decision::go) mark = Verdict::fail;
    Strings about = {"profile " + report.profile, coverage(report), totals(report), report.label};
    std::erase(about, "");
    std::string html = sformat("<h1><b class=\"{}\">{}</b> {}</h1>\n<p class=\"dim\">{}</p>\n", name_of(mark),
                               decision_text(report), escaped(report.where()), escaped(join(about, "; ")));
    for (const BlindSpot& spot : report.blind_spots)
        if (is_unsure(report)) html += sformat("<p>{}</p>\n", escaped(blind_spot_line(spot, report)));
    html += "<dl>\n";
    for (const auto& [heading, line] : first_screen(report)) html += term_html(heading, line);
    return html + "</dl>\n";
}

std::string findings_html(const Report& report) {
    std::string html;
    for (std::size_t i = 0; i < report.findings.size(); ++i)
        if (report.findings[i].is_alarm() || !report.findings[i].background)
            html += finding_html(report.findings[i], sformat("finding-{}", i + 1), badge_html(i, report));
    for (const WaivedFinding& waived : report.waived) html += waived_html(waived);
    return html.empty() ? "" : "<h2>Findings</h2>\n" + html;
}

std::string changes_html(const char* heading, const Changes& changes, const Advice& advice) {
    if (changes.empty()) return "";
    const Strings lines = mapped(changes, [&](const Change& change) {
        const bool is_withheld = &changes == &advice.recommended && !conflicts(change.cure, advice.automatic);
        return escaped(change_line(change) + (is_withheld ? "; " + withholding_text(advice.withholding) : ""));
    });
    return sformat("<h2>{}</h2>\n<pre>{}</pre>\n", heading, join(lines, "\n"));
}

/// A node's cell leads to its worst finding. Ranks that never came have cells too.
std::vector<GridCell> cells_of_job(const Report& report, const std::string& drawn) {
    std::map<std::string, GridCell> cells;
    for (const std::string& host : report.hosts) cells[host] = {.host = host, .is_chosen = host == drawn};
    for (const BlindSpot& spot : report.blind_spots)
        for (const std::string& host : spot.nodes) cells[host].standing = Standing::unknown;
    for (std::size_t i = report.findings.size(); i-- > 0;) { // the worst come first
        const Finding& finding = report.findings[i];
        if (!finding.is_alarm()) continue;
        for (const std::string& host : finding.nodes) {
            GridCell& cell = cells[host];
            cell.host = host;
            cell.standing = finding.severity == Severity::fail ? Standing::fail : Standing::warn;
            cell.target = sformat("finding-{}", i + 1);
        }
    }
    return mapped(cells, [](const auto& entry) { return entry.second; });
}

std::string nodes_html(const Report& report) {
    const NodeDrawing drawing = report.drawing ? *report.drawing : drawing_of(report);
    const std::vector<GridCell> cells = cells_of_job(report, drawing.host);
    if (cells.size() < 2) return drawing_html(drawing, "The node", report);
    const char* which = drawing.host == host_at_fault(report) ? "The node at fault, " : "One of the nodes, ";
    constexpr std::size_t most_with_names = 64;
    constexpr std::size_t most_in_margin = 768; // a larger grid takes the page's width
    return sformat("<div{}>\n<div><h2>{}</h2>\n{}</div>\n<div>{}</div>\n</div>\n",
                   cells.size() <= most_in_margin ? " class=\"beside\"" : "", counted(cells.size(), "node"),
                   grid_html(cells, grid_shape(mapped(cells, &GridCell::host), most_with_names)),
                   drawing_html(drawing, which + drawing.host, report));
}

std::string unknown_checks_html(const Report& report) {
    std::string html;
    for (const CheckResult& check : report.checks)
        if (check.status == Status::unknown) html += term_html(check.id, check.reason);
    return html.empty() ? "" : "<h2>Checks that could not look</h2>\n<dl>\n" + html + "</dl>\n";
}

} // namespace

std::string render_html(const Report& report, const Style& style) {
    const Strings hints =
        mapped(report.hints, [](const std::string& hint) { return "<p>" + escaped(hint) + "</p>\n"; });
    const Strings sections = {heading_html(report),
                              findings_html(report),
                              changes_html("Applied", report.applied, report.advice),
                              changes_html("Recommended", report.advice.recommended, report.advice),
                              join(hints, ""),
                              nodes_html(report),
                              unknown_checks_html(report)};
    return page_html(decision_text(report) + " " + report.where(), "", join(sections, "") + origin_html(style));
}

} // namespace preflight
