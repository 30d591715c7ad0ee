// The report as one page that loads nothing and runs nothing.
#include "report/formats.h"
#include "report/page.h"
#include "report/path_tables.h"

namespace preflight {
namespace {

std::string badge_html(std::size_t index, const Report& report) {
    const Finding& finding = report.findings[index];
    return sformat(R"(<a class="badge {0}" href="#finding-{1}" title="{2}">{1}</a>)", name_of(finding.severity),
                   index + 1, escaped(finding.id));
}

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
    for (const auto& [heading, line] : first_screen(report))
        html += sformat("<dt>{}</dt><dd>{}</dd>\n", escaped(heading), escaped(line));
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

std::string boxes_html(const std::vector<MapNode>& nodes, const Report& report) {
    std::string html;
    for (const MapNode& node : nodes) {
        const std::vector<std::size_t> faults = faults_on(node.subjects, report);
        Strings classes = {"box", name_of(node.kind)};
        if (!node.in_use) classes.emplace_back("idle");
        if (!faults.empty()) classes.push_back(name_of(report.findings[faults.front()].severity));
        const Strings badges = mapped(faults, [&](std::size_t index) { return badge_html(index, report); });
        html += sformat("<li><div class=\"{}\">{}<b>{}</b> <small>{}</small></div>", join(classes, " "),
                        join(badges, ""), escaped(node.label), escaped(node.detail));
        if (!node.children.empty()) html += "<ul>\n" + boxes_html(node.children, report) + "</ul>";
        html += "</li>\n";
    }
    return html;
}

std::string drawing_html(const Report& report) {
    if (report.plan.map.cpus.empty()) return "";
    return sformat(
        "<h2>{}</h2>\n<div class=\"wide\"><ul class=\"node\">\n{}</ul></div>\n"
        "<p class=\"dim\">A dashed device is not one of the job's GPUs or rails. A number is a finding.</p>\n",
        report.nodes_checked > 1 ? "The first node, " + escaped(report.host) : "The node",
        boxes_html(report.plan.map.cpus, report));
}

std::string table_html(const PathGrid& grid) {
    std::string html = "<div class=\"wide\"><table>\n";
    for (const std::vector<Cell>& row : grid) {
        html += "<tr>";
        for (const Cell& cell : row) {
            const char* tag = &row == grid.data() || &cell == row.data() ? "th" : "td";
            const std::string mark = cell.fault ? sformat(" class=\"{}\"", name_of(*cell.fault)) : "";
            html += sformat("<{0}{1}>{2}{3}</{0}>", tag, mark, escaped(cell.text), cell.fault ? "!" : "");
        }
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

std::string paths_html(const Report& report) {
    const NodeMap& map = report.plan.map;
    if (map.ranks.empty()) return "";
    std::string html = "<h2>NCCL's paths</h2>\n";
    if (map.doubt) html += sformat("<p>NCCL may differ from this: {}</p>\n", escaped(map.doubt->reason));
    html += table_html(paths_between_gpus(report));
    if (!map.adapters.empty()) html += table_html(paths_to_adapters(report));
    html += table_html(rails_of_gpus(report)) + "<dl>\n";
    for (const LegendEntry& entry : legend_of(map))
        html += sformat("<dt>{}</dt><dd>{}</dd>\n", escaped(entry.word), escaped(entry.meaning));
    return html + "</dl>\n";
}

std::string unknown_checks_html(const Report& report) {
    std::string html;
    for (const CheckResult& check : report.checks)
        if (check.status == Status::unknown)
            html += sformat("<dt>{}</dt><dd>{}</dd>\n", escaped(check.id), escaped(check.reason));
    return html.empty() ? "" : "<h2>Checks that could not look</h2>\n<dl>\n" + html + "</dl>\n";
}

} // namespace

std::string render_html(const Report& report) {
    const Strings hints =
        mapped(report.hints, [](const std::string& hint) { return "<p>" + escaped(hint) + "</p>\n"; });
    const Strings sections = {heading_html(report),
                              findings_html(report),
                              changes_html("Applied", report.applied, report.advice),
                              changes_html("Recommended", report.advice.recommended, report.advice),
                              join(hints, ""),
                              drawing_html(report),
                              paths_html(report),
                              unknown_checks_html(report)};
    return page_html(decision_text(report) + " " + report.where(), "", join(sections, ""));
}

} // namespace preflight
