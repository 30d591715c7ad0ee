#include "report/page.h"

#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "base/lists.h"
#include "compare/fleet.h"
#include "engine/prices.h"
#include "nccl/secret_text.h"
#include "report/page_style.h"

namespace preflight {
namespace {

std::string finding_title(const Finding& finding) {
    const std::string where = finding.nodes.empty() ? "" : " on " + host_ranges(finding.nodes);
    return escaped(sformat("{} ({}){}", finding.id, name_of(finding.owner), where));
}

/// Of a long run of files it keeps the first and the last.
std::string command_text(const Strings& line) {
    Strings shown;
    for (auto word = line.begin(); word != line.end();) {
        const auto run_end =
            std::find_if(word + 1, line.end(), [](const std::string& next) { return next.starts_with('-'); });
        constexpr std::ptrdiff_t longest_run = 6;
        const bool is_long = run_end - word > longest_run;
        for (auto kept = word; kept != (is_long ? word + 3 : run_end); ++kept) shown.push_back(shell_quoted(*kept));
        if (is_long) append(shown, {sformat("({} more)", run_end - word - 4), shell_quoted(*(run_end - 1))});
        word = run_end;
    }
    return without_secrets(join(shown, " "));
}

} // namespace

std::string escaped(std::string_view text) {
    return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

std::string page_html(const std::string& title, std::string_view more_style, std::string body) {
    body.insert(0, sformat(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}{}</style>
</head>
<body>
)",
                           escaped(title), page_style, more_style));
    body += "</body>\n</html>\n";
    return body;
}

std::string origin_html(const Style& style) {
    if (style.made_by.empty()) return "";
    return sformat("<footer class=\"dim\">Made {} by <code>{}</code></footer>\n", time_text(style.made_at),
                   escaped(command_text(style.made_by)));
}

std::string term_html(const std::string& term, const std::string& text) {
    return sformat("<dt>{}</dt><dd>{}</dd>\n", escaped(term), escaped(text));
}

GridShape grid_shape(const Strings& hosts, std::size_t most_with_names) {
    constexpr std::size_t widest_name = 32;
    GridShape shape{.is_dense = hosts.size() > most_with_names};
    for (const std::string& host : hosts)
        shape.name_width = std::max(shape.name_width, std::min(host.size(), widest_name));
    return shape;
}

std::string grid_html(std::vector<GridCell> cells, const GridShape& shape) {
    sort_with(cells, [](const GridCell& one, const GridCell& other) { return is_host_before(one.host, other.host); });
    std::string html;
    for (const GridCell& cell : cells) {
        html += sformat("<a class=\"cell {0}{1}\"{2} title=\"{3}: {0}\">{3}</a>\n", name_of(cell.standing),
                        cell.is_chosen ? " chosen" : "",
                        cell.target.empty() ? "" : sformat(" href=\"#{}\"", cell.target), escaped(cell.host));
    }
    return sformat("<div class=\"grid{}\" style=\"--name: {}ch\">\n{}</div>\n", shape.is_dense ? " dense" : "",
                   shape.name_width, html);
}

std::string fix_html(const Finding& finding) {
    return sformat("<p><span class=\"dim\">Fix:</span> {}</p>\n", escaped(finding.fix));
}

std::string finding_html(const Finding& finding, const std::string& anchor, const std::string& badge) {
    std::string html = sformat("<article class=\"{}\"{}>\n<h3>{}<b>{}</b> {}</h3>\n<p>{}</p>\n",
                               name_of(finding.severity), anchor.empty() ? "" : sformat(" id=\"{}\"", anchor), badge,
                               upper(name_of(finding.severity)), finding_title(finding), escaped(finding.message));
    std::string evidence;
    for (const std::string& line : finding.evidence) evidence += "<li>" + escaped(line) + "</li>";
    if (finding.price) evidence += "<li>speed: " + price_text(*finding.price) + "</li>";
    if (!evidence.empty()) html += "<ul>" + evidence + "</ul>\n";
    return html + fix_html(finding) + "</article>\n";
}

std::string waived_html(const WaivedFinding& waived) {
    return sformat("<article class=\"waived\">\n<h3><b>WAIVED</b> {}</h3>\n<p>{}</p>\n"
                   "<p><span class=\"dim\">Until {}:</span> {}</p>\n</article>\n",
                   finding_title(waived.finding), escaped(waived.finding.message), escaped(waived.until),
                   escaped(waived.reason));
}

} // namespace preflight
