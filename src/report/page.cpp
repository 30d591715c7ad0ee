#include "report/page.h"

#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "report/page_style.h"

namespace preflight {
namespace {

std::string finding_title(const Finding& finding) {
    const std::string where = finding.nodes.empty() ? "" : " on " + join(finding.nodes);
    return escaped(sformat("{} ({}){}", finding.id, name_of(finding.owner), where));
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

std::string finding_html(const Finding& finding, const std::string& anchor, const std::string& badge) {
    std::string html = sformat("<article class=\"{}\"{}>\n<h3>{}<b>{}</b> {}</h3>\n<p>{}</p>\n",
                               name_of(finding.severity), anchor.empty() ? "" : sformat(" id=\"{}\"", anchor), badge,
                               upper(name_of(finding.severity)), finding_title(finding), escaped(finding.message));
    std::string evidence;
    for (const std::string& line : finding.evidence) evidence += "<li>" + escaped(line) + "</li>";
    if (finding.price) evidence += "<li>speed: " + price_text(*finding.price) + "</li>";
    if (!evidence.empty()) html += "<ul>" + evidence + "</ul>\n";
    return html + sformat("<p><span class=\"dim\">Fix:</span> {}</p>\n</article>\n", escaped(finding.fix));
}

std::string waived_html(const WaivedFinding& waived) {
    return sformat("<article class=\"waived\">\n<h3><b>WAIVED</b> {}</h3>\n<p>{}</p>\n"
                   "<p><span class=\"dim\">Until {}:</span> {}</p>\n</article>\n",
                   finding_title(waived.finding), escaped(waived.finding.message), escaped(waived.until),
                   escaped(waived.reason));
}

} // namespace preflight
