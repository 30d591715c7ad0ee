// The formats for operators: a drain reason or termination log, and metrics.
#include "base/layout.h"
#include "report/formats.h"
#include "report/metrics.h"
#include "report/waived.h"

namespace preflight {
namespace {

/// A node is a no-go if it is one by itself, or a finding that stops the job names it.
std::map<std::string, NodeTotals> totals_by_host(const Report& report) {
    if (report.snapshots.empty()) return {{report.host, totals_of(report, false)}};
    std::map<std::string, NodeTotals> nodes;
    for (const NodeTotals& snapshot : report.snapshots) {
        NodeTotals& node = nodes.try_emplace(snapshot.host, snapshot).first->second;
        node.go &= snapshot.go;
        node.sure &= snapshot.sure;
    }
    const Severity stops = report.count(Severity::fail) > 0 ? Severity::fail : Severity::warn;
    for (const Finding& finding : report.findings)
        for (const std::string& host : finding.nodes)
            if (!report.go() && finding.severity >= stops && nodes.contains(host)) nodes.at(host).go = false;
    return nodes;
}

std::string first_line_of_brief(const Report& report) {
    const std::string decision = decision_text(report);
    if (report.decision == Decision::go && !report.sure())
        return sformat("{} {}", decision, blind_spot_line(report.blind_spots.front(), report));
    // With faults of both kinds the job's decides the exit status, so it comes first here too.
    const Finding* reason =
        first(report.findings, [](const Finding& f) { return f.severity == Severity::fail && f.owner == Owner::job; });
    if (reason == nullptr) reason = first(report.findings, &Finding::is_alarm);
    if (reason == nullptr) return sformat("{} {} checks passed", decision, report.count(Status::passed));
    return sformat("{} {}{}: {}", decision, reason->id, on_nodes(*reason), reason->message);
}

} // namespace

std::string render_brief(const Report& report) {
    constexpr std::size_t longest = 4095; // a termination log holds 4,096 bytes
    constexpr std::size_t longest_reason = 200;
    constexpr std::size_t longest_line = 700;
    std::string text = shortened(printable(first_line_of_brief(report)), longest_reason) + "\n";
    Strings lines = {sformat("{}{}, profile {}, context {}", report.nodes_checked > 1 ? "" : "host ", report.where(),
                             report.profile, name_of(report.context))};
    append(lines, alarm_lines(report));
    if (report.go()) lines.push_back(grounds_line(report));
    append(lines, shell_commands(combined(report.advice.recommended)));
    append(lines, mapped(report.waived, waived_line));
    for (const std::string& line : lines) text += shortened(printable(line), longest_line) + "\n";
    return text.size() <= longest ? text : shortened(text, longest - 1) + "\n";
}

std::string render_prometheus(const Report& report) {
    Metrics metrics(report.context);
    for (const auto& [host, node] : totals_by_host(report)) metrics.add_node(node);
    const bool is_from_snapshots = !report.snapshots.empty();
    // A driver that hangs is a verdict on the node. A probe that is stuck elsewhere leaves a part of it unseen.
    const bool is_blind = report.decision == Decision::go &&
                          (!report.sure() || (report.node && !report.node->facts.probe_failures.empty()));
    metrics.add_run(is_from_snapshots ? "" : report.host, !is_blind);
    if (report.node && report.nodes_checked == 1) metrics.add_counters(report.host, read_counters(report.node->facts));
    const bool is_of_several = report.snapshots.size() > 1;
    if (is_of_several)
        metrics.sample({"job_go", "1 if the job may start on these nodes together."}) = report.go() ? 1 : 0;
    const auto hosts_of = [&](const Finding& f) { return f.nodes.empty() ? Strings{report.host} : f.nodes; };
    for (const Finding& finding : report.findings) {
        const bool is_of_no_node = is_of_several && finding.nodes.empty(); // such as a file that cannot be read
        for (const std::string& host : is_of_no_node ? Strings{""} : hosts_of(finding))
            metrics.add_finding(host, finding);
    }
    for (const WaivedFinding& waived : report.waived)
        for (const std::string& host : hosts_of(waived.finding)) metrics.add_waived(host, waived);
    return metrics.text();
}

} // namespace preflight
