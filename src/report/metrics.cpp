#include "report/metrics.h"

#include <ctime>

namespace preflight {
namespace {

constexpr Gauge go_gauge{"go", "1 if the job may start."};
constexpr Gauge sure_gauge{"sure", "1 if the launch was read and the GPUs were looked at."};
constexpr Gauge info_gauge{"info", "What was judged."};
constexpr Gauge checks_gauge{"checks", "Checks by status."};
constexpr Gauge findings_gauge{"findings", "Findings by id."};
constexpr Gauge waived_gauge{"waived_findings", "Findings that the site has waived, and the waiver's last day."};
constexpr Gauge device_gauge{"device_findings", "Findings by GPU or port."};
constexpr Gauge action_gauge{"action", "Findings that call for this action on the node."};
constexpr Gauge errors_gauge{"device_errors", "A GPU's or a port's count of errors, since it was last cleared."};
constexpr Gauge run_gauge{"last_run_timestamp_seconds", "When the last check ended."};
constexpr Gauge judged_gauge{"judged",
                             "1 if the last check could judge; 0 after trouble of its own, or if it was blind."};
constexpr Gauge time_gauge{"snapshot_timestamp_seconds", "When the snapshot was taken."};

std::string with_labels(std::string text, std::initializer_list<Label> labels) {
    for (const Label& label : labels) {
        text.append(text.empty() ? "" : ",").append(label.name).append("=\"");
        for (const char c : printable(label.value)) {
            if (c == '\\' || c == '"') text += '\\';
            text += c;
        }
        text += '"';
    }
    return text;
}

/// Nothing for what is not one device.
std::optional<Label> device_label(const Subject& subject) {
    using Kind = Subject::Kind;
    if (subject.name.empty()) return std::nullopt;
    if (subject.kind == Kind::gpu || subject.kind == Kind::nvlinks) return Label{"gpu", subject.name};
    return subject.kind == Kind::port ? std::optional(Label{"port", subject.name}) : std::nullopt;
}

} // namespace

Metrics::Family& Metrics::family_of(const Gauge& gauge) {
    for (Family& family : families_)
        if (family.gauge.name == gauge.name) return family;
    return families_.emplace_back(Family{.gauge = gauge});
}

std::uint64_t& Metrics::sample(const Gauge& gauge, std::initializer_list<Label> labels) {
    return family_of(gauge).samples[with_labels("", labels)];
}

std::uint64_t& Metrics::sample_of(const std::string& host, const Gauge& gauge, std::initializer_list<Label> labels) {
    return family_of(gauge)
        .samples[with_labels(with_labels("", {{"host", host}, {"context", name_of(context_)}}), labels)];
}

void Metrics::add_run(const std::string& host, bool could_judge) {
    (host.empty() ? sample(run_gauge) : sample_of(host, run_gauge)) = static_cast<std::uint64_t>(std::time(nullptr));
    (host.empty() ? sample(judged_gauge) : sample_of(host, judged_gauge)) = could_judge ? 1 : 0;
}

void Metrics::add_counters(const std::string& host, const CounterReadings& readings) {
    for (const CounterReading& reading : readings.values)
        if (const std::optional<Label> device = device_label(reading.device))
            sample_of(host, errors_gauge, {{"counter", reading.counter->key}, *device}) = reading.value;
}

void Metrics::add_node(const NodeTotals& node) {
    sample_of(node.host, go_gauge) = node.go ? 1 : 0;
    sample_of(node.host, sure_gauge) = node.sure ? 1 : 0;
    sample_of(node.host, info_gauge,
              {{"profile", node.profile}, {"nccl", node.nccl_version}, {"transport", node.transport}}) = 1;
    for (const std::string& status : names_of(Status{})) {
        const std::size_t* count = lookup(node.checks, *value_named<Status>(status));
        sample_of(node.host, checks_gauge, {{"status", status}}) = count != nullptr ? *count : 0;
    }
    family_of(findings_gauge); // it is declared even if there are none
    if (node.taken_at) sample_of(node.host, time_gauge) = *node.taken_at;
}

void Metrics::add_finding(const std::string& host, const Finding& finding) {
    ++sample_of(host, findings_gauge,
                {{"id", finding.id}, {"severity", name_of(finding.severity)}, {"owner", name_of(finding.owner)}});
    if (const Action action = finding.action.value_or(Action::none); action != Action::none)
        ++sample_of(host, action_gauge, {{"action", name_of(action)}});
    if (finding.nodes.size() > 1) return; // its subjects are those of all of them
    for (const Subject& subject : finding.subjects)
        if (const std::optional<Label> device = device_label(subject))
            ++sample_of(host, device_gauge, {{"id", finding.id}, {"severity", name_of(finding.severity)}, *device});
}

void Metrics::add_waived(const std::string& host, const WaivedFinding& waived) {
    const Finding& finding = waived.finding;
    ++sample_of(host, waived_gauge,
                {{"id", finding.id},
                 {"severity", name_of(finding.severity)},
                 {"owner", name_of(finding.owner)},
                 {"until", waived.until}});
}

std::string Metrics::text() const {
    std::string text;
    for (const auto& [gauge, samples] : families_) {
        text += sformat("# HELP ncclpreflight_{0} {1}\n# TYPE ncclpreflight_{0} gauge\n", gauge.name, gauge.help);
        for (const auto& [labels, value] : samples)
            text += sformat("ncclpreflight_{}{} {}\n", gauge.name, labels.empty() ? "" : "{" + labels + "}", value);
    }
    return text;
}

} // namespace preflight
