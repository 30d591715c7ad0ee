#include "report/formats.h"

#include "base/layout.h"
#include "engine/prices.h"
#include <array>
#include <ctime>

namespace preflight {

bool exports_advice(Format format) {
    return format == Format::sh || format == Format::dotenv || format == Format::slurm;
}

std::string decision_text(const Report& report) {
    if (report.decision == Decision::no_go_not_enforced) return "NO-GO (not enforced)";
    if (report.decision == Decision::no_go) return "NO-GO";
    return report.sure() ? "GO" : "UNSURE";
}

std::string missing_text(const BlindSpot& spot, const Report& report) {
    constexpr std::size_t longest_list = 100;
    if (spot.nodes.empty() || std::ssize(spot.nodes) >= report.nodes_checked) return spot.missing;
    return sformat("On {}: {}", shortened(host_list(spot.nodes), longest_list), spot.missing);
}

std::string blind_spot_line(const BlindSpot& spot, const Report& report) {
    return sformat("{} Fix: {}", missing_text(spot, report), spot.fix);
}

Strings alarm_lines(const Report& report) {
    Strings lines;
    if (is_unsure(report))
        lines = mapped(report.blind_spots, [&](const BlindSpot& spot) { return blind_spot_line(spot, report); });
    for (const Finding& finding : report.findings)
        if (finding.is_alarm())
            lines.push_back(finding.is_blind_spot && is_unsure(report) ? reference_line(finding)
                                                                       : finding_line(finding));
    return lines;
}

std::string coverage(const Report& report) {
    if (report.foresight)
        return report.plan.ranks ? counted(static_cast<std::uint64_t>(*report.plan.ranks), "rank") : "";
    Strings parts;
    if (report.context != Context::job) parts.push_back(name_of(report.context) + " context");
    if (report.plan.local_ranks) parts.push_back(counted(static_cast<std::size_t>(*report.plan.local_ranks), "rank"));
    if (report.plan.nodes && report.nodes_checked > *report.plan.nodes)
        parts.push_back(sformat("{} nodes checked, for a job of {}", report.nodes_checked, *report.plan.nodes));
    else if (report.plan.nodes && *report.plan.nodes > 1)
        parts.push_back(sformat("{} of {} nodes checked", report.nodes_checked, *report.plan.nodes));
    else if (report.nodes_checked > 1)
        parts.push_back(sformat("{} nodes checked", report.nodes_checked));
    else if (report.plan.nodes)
        parts.emplace_back("1 node");
    else if (report.context == Context::job)
        parts.emplace_back("node count unknown");
    return join(parts);
}

std::string totals(const Report& report) {
    Strings parts;
    for (const Severity severity : {Severity::fail, Severity::warn})
        if (report.count(severity) > 0) parts.push_back(sformat("{} {}", report.count(severity), name_of(severity)));
    if (!report.waived.empty()) parts.push_back(sformat("{} waived", report.waived.size()));
    parts.push_back(sformat("{} passed", report.count(Status::passed)));
    if (report.count(Status::unknown) > 0) parts.push_back(sformat("{} unknown", report.count(Status::unknown)));
    return join(parts);
}

std::string change_line(const Change& change) {
    const std::string cost = cost_of(change.cure);
    return sformat("{}  # for {}{}", join(shell_commands(change.cure), "; "), change.finding.id,
                   cost.empty() ? "" : "; " + cost);
}

std::string withholding_text(Withholding withholding) {
    switch (withholding) {
    case Withholding::other_nodes_may_differ: return "on every node of the job, or on none";
    case Withholding::launcher_starts_other_nodes: return "have the launcher pass it to every node, as with mpirun -x";
    case Withholding::script_launches_again: return "on every node of each of the script's launches, or on none";
    case Withholding::report_only: break;
    }
    return "nothing was changed";
}

std::string time_text(std::uint64_t seconds_since_1970) {
    const auto time = static_cast<std::time_t>(seconds_since_1970);
    std::tm parts{};
    std::array<char, 64> text{};
    if (time < 0 || gmtime_r(&time, &parts) == nullptr) return "an impossible time";
    return {text.data(), std::strftime(text.data(), text.size(), "%F %R UTC", &parts)};
}

std::string on_nodes(const Finding& finding, std::size_t longest) {
    return finding.nodes.empty() ? "" : " on " + shortened(host_list(finding.nodes), longest);
}

std::string finding_line(const Finding& finding) {
    const std::string price = finding.price ? sformat(" Speed: {}.", price_text(*finding.price)) : "";
    return sformat("{} {} ({}){}: {}{} Fix: {}", upper(name_of(finding.severity)), finding.id, name_of(finding.owner),
                   on_nodes(finding), finding.message, price, finding.fix);
}

std::string reference_line(const Finding& finding) {
    return sformat("{} {} ({}){}: as above", upper(name_of(finding.severity)), finding.id, name_of(finding.owner),
                   on_nodes(finding));
}

std::string render(const Report& report, Format format, const Style& style) {
    switch (format) {
    case Format::json: return render_json(report);
    case Format::brief: return render_brief(report);
    case Format::sh: return render_sh(report);
    case Format::dotenv: return render_dotenv(report);
    case Format::slurm: return render_slurm(report);
    case Format::prometheus: return render_prometheus(report);
    case Format::html: return render_html(report, style);
    case Format::markdown: // only the manual has it
    case Format::sarif:    // and only lint this
    case Format::text: break;
    }
    return render_text(report, style);
}

} // namespace preflight
