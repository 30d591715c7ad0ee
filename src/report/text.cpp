// The one-screen report.
#include "base/layout.h"
#include "compare/cluster_facts.h"
#include "engine/prices.h"
#include "report/colour.h"
#include "report/excerpt.h"

namespace preflight {
namespace {

Colour colour_of_verdict(const Report& report) {
    if (report.decision != Decision::go) return Colour::red;
    return report.is_plain_go() ? Colour::green : Colour::yellow;
}

std::string headline(const Report& report, const Style& style, bool one_line) {
    const std::string decision = decision_text(report);
    const Colour colour = colour_of_verdict(report);
    const std::string subject =
        report.foresight ? report.foresight->name : sformat("{}  profile {}", report.host, report.profile);
    const std::string about = printable(trim(sformat("{}  {}", subject, coverage(report))));
    const std::string& slots = report.plan.slots_taken;
    std::string sums = totals(report) + (one_line && !slots.empty() ? ", " + slots : "");
    if (one_line && report.plan.all_reduce)
        sums += sformat(", busbw {:.1f} GB/s", report.plan.all_reduce->bandwidth.bus);
    if (one_line) sums += printable("; " + grounds_line(report));
    // What an unsure report lacks comes on the next line.
    const bool fits = one_line || is_unsure(report) || decision.size() + about.size() + sums.size() + 6 <= style.width;
    return sformat("{}  {}{}{}\n", painted(decision, colour, style), about,
                   fits ? "    " : "\n" + std::string(decision.size() + 2, ' '), sums);
}

std::string blind_spots_text(const Report& report, const Style& style) {
    std::string text;
    for (const BlindSpot& spot : report.blind_spots)
        text += wrapped("  ", missing_text(spot, report), style.width) + wrapped("  fix: ", spot.fix, style.width);
    return text;
}

std::string finding_text(const Finding& finding, const std::string& label, const Style& style) {
    std::string text = sformat("\n{} {} ({}){}\n", label, printable(finding.id), name_of(finding.owner),
                               printable(on_nodes(finding, style.verbose ? SIZE_MAX : 400)));
    text += wrapped("  ", finding.message, style.width);
    constexpr std::size_t most_evidence = 6;
    const std::size_t shown = style.verbose ? SIZE_MAX : most_evidence;
    for (std::size_t i = 0; i < std::min(shown, finding.evidence.size()); ++i)
        text += wrapped("  - ", finding.evidence[i], style.width);
    if (finding.evidence.size() > shown)
        text += sformat("  - and {} more (--verbose)\n", finding.evidence.size() - shown);
    if (finding.price) text += wrapped("  speed: ", price_text(*finding.price), style.width);
    return text;
}

std::string findings_text(const Report& report, const Style& style) {
    const auto is_shown = [&](const Finding& finding) {
        return finding.is_alarm() || !finding.background || style.verbose;
    };
    std::string text;
    for (const Finding& finding : report.findings) {
        if (!is_shown(finding)) continue;
        if (finding.is_blind_spot && is_unsure(report)) {
            text += "\n" + printable(reference_line(finding)) + "\n";
            continue;
        }
        text +=
            finding_text(finding, painted(upper(name_of(finding.severity)), colour_of(finding.severity), style), style);
        text += excerpt_text(finding, report, style) + wrapped("  fix: ", finding.fix, style.width);
    }
    for (const WaivedFinding& waived : report.waived) {
        if (!is_shown(waived.finding)) continue;
        text += finding_text(waived.finding, painted("WAIVED", Colour::cyan, style), style);
        text += wrapped(printable(sformat("  until {}: ", waived.until)), waived.reason, style.width);
    }
    return text;
}

std::string advice_text(const Advice& advice) {
    if (advice.recommended.empty()) return "";
    std::string text = "\nRecommended:\n";
    for (const Change& change : advice.recommended) {
        Strings notes = {cost_of(change.cure)};
        if (!conflicts(change.cure, advice.automatic)) notes.push_back(withholding_text(advice.withholding));
        std::erase(notes, "");
        Strings commands = shell_commands(change.cure);
        if (!notes.empty()) commands.back() += "  # " + join(notes, "; ");
        for (const std::string& command : commands) text += printable("  " + command) + "\n";
    }
    return text;
}

std::string applied_text(const Changes& applied, const Style& style) {
    std::string text;
    for (const Change& change : applied)
        text += printable("applied: " + change_line(change)) + "\n" +
                wrapped("  because: ", change.finding.message, style.width);
    return text;
}

/// A user who asked for the trials would take silence for success.
std::string untried_text(const Report& report, const Style& style) {
    std::string text;
    for (const CheckResult& check : report.checks)
        if (check.is_trial && check.status == Status::unknown)
            text += wrapped("  not tried  ", sformat("{}: {}", check.id, check.reason), style.width);
    return text;
}

std::string variables_text(const Report& report, const Style& style) {
    std::string text = report.plan.variables.empty() ? "" : "\nVariables in effect:\n";
    for (const VariableInEffect& variable : report.plan.variables)
        text += wrapped("  ", sformat("{}={} (from {})", variable.name, variable.value, variable.origin), style.width);
    return text;
}

std::string checks_text(const Report& report, const Style& style) {
    std::string text = "\n";
    for (const CheckResult& check : report.checks)
        if (check.selected)
            text += wrapped(sformat("{:<15} ", name_of(check.status)),
                            check.id + (check.reason.empty() ? "" : ": " + check.reason), style.width);
    return text;
}

} // namespace

std::string render_text(const Report& report, const Style& style) {
    const bool one_line = style.brief_pass && !style.verbose && report.is_plain_go();
    std::string text = headline(report, style, one_line);
    if (is_unsure(report)) text += blind_spots_text(report, style);
    text += applied_text(report.applied, style);
    if (one_line && !report.plan.not_run.empty()) text += wrapped("  not followed  ", report.plan.not_run, style.width);
    if (one_line) return text + untried_text(report, style);
    if (!report.label.empty()) text += wrapped("", "(" + report.label + ")", style.width);
    text += "\n";
    for (const auto& [heading, line] : first_screen(report))
        text += wrapped(sformat("  {:<11}", heading), line, style.width);
    text += untried_text(report, style);
    text += findings_text(report, style);
    if (style.verbose) text += variables_text(report, style) + checks_text(report, style);
    text += advice_text(report.advice);
    for (const std::string& hint : report.hints) text += "\n" + wrapped("", hint, style.width);
    return text;
}

} // namespace preflight
