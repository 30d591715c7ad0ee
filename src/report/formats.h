#pragma once

#include "report/grounds.h"
#include "report/report.h"

namespace preflight {

enum class Format { text, json, brief, sh, dotenv, slurm, prometheus, html, markdown, sarif };
VALUES(Format, "text", "json", "brief", "sh", "dotenv", "slurm", "prometheus", "html", "markdown", "sarif")

struct Style {
    std::size_t width = 100;
    bool colour = false;
    bool verbose = false;
    bool brief_pass = false;        ///< a pass is one line
    bool leaves_out_passes = false; ///< among several reports
    bool is_terminal = false;
    Strings made_by; ///< for a page: the words of the tool's command line, without COMMAND's
    std::uint64_t made_at = 0;
};

/// Whether the format hands the advice to a shell or a launcher.
bool exports_advice(Format format);

std::string render(const Report& report, Format format, const Style& style);

std::string render_text(const Report& report, const Style& style);
std::string render_json(const Report& report);
std::string render_brief(const Report& report);
std::string render_sh(const Report& report);
std::string render_dotenv(const Report& report);
std::string render_slurm(const Report& report);
std::string render_prometheus(const Report& report);
std::string render_html(const Report& report, const Style& style);
/// The matrix of `topo`.
std::string render_paths(const Report& report, const Style& style);

/// GO, UNSURE, NO-GO, or NO-GO (not enforced).
std::string decision_text(const Report& report);
/// Whether the first word is UNSURE.
inline bool is_unsure(const Report& report) { return report.decision == Decision::go && !report.sure(); }
/// What is missing, with the nodes if the others do not lack it.
std::string missing_text(const BlindSpot& spot, const Report& report);
/// The same with its fix.
std::string blind_spot_line(const BlindSpot& spot, const Report& report);
/// What an unsure report lacks, and then each alarm, for the formats that give each one line.
Strings alarm_lines(const Report& report);
/// "8 ranks, 1 of 2 nodes checked"
std::string coverage(const Report& report);
/// "1 warn, 41 passed"
std::string totals(const Report& report);
/// "2031-03-31 14:05 UTC"
std::string time_text(std::uint64_t seconds_since_1970);
/// " on node[01-03]" in a report on several nodes, and otherwise nothing.
std::string on_nodes(const Finding& finding, std::size_t longest = 100);
/// For the formats that give each finding one line.
std::string finding_line(const Finding& finding);
/// In its place, where the top of the report has said the same.
std::string reference_line(const Finding& finding);
/// Commands that a user could type to make these changes, one for each.
Strings shell_commands(const Cure& cure);
/// "export NAME=0  # for nvls.slots-exhausted; its cost"
std::string change_line(const Change& change);
/// Why the tool does not make a change itself, and what the user is to do.
std::string withholding_text(Withholding withholding);

} // namespace preflight
