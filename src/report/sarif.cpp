#include "base/json.h"
#include "engine/location.h"
#include "report/lint_formats.h"

namespace preflight {
namespace {

std::string uri_of(const std::string& path) {
    std::string uri = path.starts_with('/') ? "file://" : "";
    for (const char letter : path) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool is_plain = byte < 0x80 && (std::isalnum(byte) != 0 || has_text("/-._~", {&letter, 1}));
        uri += is_plain ? std::string(1, letter) : sformat("%{:02X}", byte);
    }
    return uri;
}

Json sarif_locations(const std::string& place) {
    Json locations = Json::array();
    if (const std::optional<Location> location = location_of(place))
        locations.push_back(
            {{"physicalLocation",
              {{"artifactLocation", {{"uri", uri_of(location->file)}}}, {"region", {{"startLine", location->line}}}}}});
    return locations;
}

/// In a message, brackets would make a link, and braces a placeholder.
Json sarif_message(const std::string& text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '[' || letter == ']') escaped += '\\';
        if (letter == '{' || letter == '}') escaped += letter;
        escaped += letter;
    }
    return {{"text", escaped}};
}

const char* sarif_level(Severity severity) {
    if (severity == Severity::fail) return "error";
    return severity == Severity::warn ? "warning" : "note";
}

Json sarif_result(const Finding& finding) {
    Strings lines = {finding.message};
    for (const std::string& evidence : finding.evidence) lines.push_back("- " + evidence);
    if (!finding.fix.empty()) lines.push_back("Fix: " + finding.fix);
    return {{"ruleId", finding.id},
            {"level", sarif_level(finding.severity)},
            {"message", sarif_message(join(lines, "\n"))},
            {"locations", sarif_locations(finding.place)}};
}

Json sarif_rule(const std::pair<const std::string, Check>& rule) {
    const auto& [id, check] = rule;
    const std::string& explanation = check.explanation.empty() ? check.summary : check.explanation;
    return {{"id", id},
            {"shortDescription", {{"text", check.summary}}},
            {"fullDescription", {{"text", explanation}}},
            {"help", {{"text", explanation}}}};
}

Json sarif_notification(const UnreadFile& file) {
    return {{"level", "error"}, {"message", sarif_message(file.cause)}, {"locations", sarif_locations(file.place)}};
}

} // namespace

std::string render_sarif(const LintReport& lint) {
    Json results = Json::array();
    for (const Report& job : lint.jobs) {
        for (const Finding& finding : job.findings)
            if (finding.is_alarm() || !finding.background) results.push_back(sarif_result(finding));
        for (const WaivedFinding& waived : job.waived) {
            Json result = sarif_result(waived.finding);
            result["suppressions"] = std::vector<Json>(1, {{"kind", "external"}, {"justification", waived.reason}});
            results.push_back(result);
        }
    }
    const Json invocation = {{"executionSuccessful", lint.unread.empty()},
                             {"toolExecutionNotifications", mapped(lint.unread, sarif_notification)}};
    const Json driver = {{"name", "ncclpreflight"}, {"rules", mapped(lint.rules, sarif_rule)}};
    const Json run = {
        {"tool", {{"driver", driver}}}, {"invocations", std::vector<Json>(1, invocation)}, {"results", results}};
    const Json log = {
        {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
        {"version", "2.1.0"},
        {"runs", std::vector<Json>(1, run)}};
    return json_text(log, 2) + "\n";
}

} // namespace preflight
