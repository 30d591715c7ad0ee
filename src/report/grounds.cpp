#include "report/grounds.h"

namespace preflight {
namespace {

/// Empty if neither count was read.
std::string shape_text(const PlanSummary& plan) {
    if (plan.nodes && plan.local_ranks)
        return sformat("{} x {}", counted(*plan.nodes, "node"), counted(*plan.local_ranks, "rank"));
    if (plan.nodes) return counted(*plan.nodes, "node");
    return plan.local_ranks ? counted(*plan.local_ranks, "rank") + " here" : "";
}

std::string launch_text(const PlanSummary& plan) {
    Strings launchers;
    for (std::size_t i = 0; i < plan.launchers.size(); ++i) {
        const auto& [name, place] = plan.launchers[i];
        const bool line_goes_on = i + 1 < plan.launchers.size() && plan.launchers[i + 1].place == place;
        launchers.push_back(place.empty() || line_goes_on ? name : sformat("{} at {}", name, place));
    }
    Strings parts = {launchers.empty() ? plan.instead_of_launcher : join(launchers, " > "), shape_text(plan)};
    if (!plan.meeting_point.empty())
        parts.push_back("meeting at " + plan.meeting_point);
    else if (plan.meets_on_first_node)
        parts.emplace_back("meeting on the first node");
    else if (!launchers.empty() && plan.nodes > 1)
        parts.emplace_back("meeting point not seen");
    std::erase(parts, "");
    return join(parts, "; ");
}

std::string expected_node_text(const Report& report) {
    switch (report.foresight->node) {
    case Foresight::Node::snapshot: return sformat("like the snapshot of {}, profile {}", report.host, report.profile);
    case Foresight::Node::profile: return "as the profile " + report.profile + " describes it";
    case Foresight::Node::none: break;
    }
    return "none was given";
}

std::vector<Untried> untried_before_queue(const Report& report) {
    std::vector<Untried> parts;
    if (report.foresight->node == Foresight::Node::none) parts.push_back({"the kind of node", "--profile"});
    if (report.foresight->node != Foresight::Node::snapshot)
        parts.push_back({"its interfaces, limits and libraries", "--from"});
    if (!report.plan.not_run.empty())
        parts.push_back({"lines that were not followed", "run the tool on the launch line"});
    return parts;
}

std::string untried_list(const Report& report) {
    return join(
        mapped(untried_parts(report), [](const Untried& part) { return sformat("{} ({})", part.what, part.how); }));
}

} // namespace

std::vector<Untried> untried_parts(const Report& report) {
    if (report.foresight) return untried_before_queue(report);
    const PlanSummary& plan = report.plan;
    std::vector<Untried> parts;
    if (!plan.has_tried_hardware) parts.push_back({"traffic on the hardware", "--live"});
    if (report.snapshots.size() > 1)
        parts.push_back({"the paths between the nodes", "--cluster"});
    else if (plan.nodes > report.nodes_checked && policy_of(report.context).may_join_cluster)
        parts.push_back({"the other nodes", "--cluster"});
    else if (!plan.nodes && report.nodes_checked == 1 && report.context == Context::job)
        parts.push_back({"a job of several nodes", "--nnodes"});
    if (plan.has_unseen_image) parts.push_back({"the image", "--from a snapshot taken inside it"});
    if (!plan.not_run.empty()) parts.push_back({"lines that were not followed", "run the tool on the launch line"});
    return parts;
}

std::vector<std::pair<std::string, std::string>> first_screen(const Report& report) {
    std::vector<std::pair<std::string, std::string>> lines = {{"launch", launch_text(report.plan)}};
    if (report.foresight) lines.emplace_back("node", expected_node_text(report));
    append(lines, report.plan.lines);
    if (const std::string untried = untried_list(report); !untried.empty()) lines.emplace_back("untried", untried);
    return lines;
}

std::string grounds_line(const Report& report) {
    const std::string untried = untried_list(report);
    return "launch: " + launch_text(report.plan) + (untried.empty() ? "" : "; untried: " + untried);
}

} // namespace preflight
