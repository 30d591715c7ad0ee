#include "report/lint_formats.h"

namespace preflight {
namespace {

std::string summary_of_jobs(const std::vector<Report>& jobs) {
    std::map<std::string, std::size_t> counts;
    for (const Report& job : jobs) ++counts[decision_text(job)];
    const Strings parts = mapped(counts, [](const auto& count) { return sformat("{} {}", count.second, count.first); });
    return sformat("{}: {}\n", counted(jobs.size(), "job"), join(parts));
}

} // namespace

std::string with_short_paths(std::string text, const std::string& folder) {
    const std::string prefix = folder + "/";
    for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;) {
        const bool starts_path = at == 0 || has_text(" (`'\"", text.substr(at - 1, 1));
        if (starts_path && !folder.empty()) text.erase(at, prefix.size());
        ++at;
    }
    return text;
}

void shorten_paths(Report& report, const std::string& folder) {
    const auto shorten = [&](std::string& text) { text = with_short_paths(std::move(text), folder); };
    const auto shorten_finding = [&](Finding& finding) {
        for (std::string* text : {&finding.place, &finding.message, &finding.fix}) shorten(*text);
        for (std::string& text : finding.evidence) shorten(text);
        for (Subject& subject : finding.subjects) shorten(subject.name);
    };
    for (Finding& finding : report.findings) shorten_finding(finding);
    for (WaivedFinding& waived : report.waived) shorten_finding(waived.finding);
    for (BlindSpot& spot : report.blind_spots)
        for (std::string* text : {&spot.missing, &spot.fix}) shorten(*text);
    for (LauncherSeen& launcher : report.plan.launchers) shorten(launcher.place);
    for (VariableInEffect& variable : report.plan.variables) shorten(variable.origin);
    for (std::string* text : {&report.plan.instead_of_launcher, &report.plan.not_run}) shorten(*text);
    for (std::string* text : {&report.foresight->name, &report.foresight->place}) shorten(*text);
    std::map<std::string, Strings> passages;
    for (auto& [place, lines] : report.passages) passages[with_short_paths(place, folder)] = std::move(lines);
    report.passages = std::move(passages);
}

std::string render_lint(const LintReport& lint, Format format, const Style& style) {
    if (format == Format::sarif) return render_sarif(lint);
    Strings texts;
    for (const Report& job : lint.jobs)
        if (format != Format::text || !style.leaves_out_passes || !job.is_plain_go())
            texts.push_back(render(job, format, style));
    if (format != Format::text) return join(texts, "");
    if (lint.jobs.size() > 1 && !texts.empty()) texts.push_back(summary_of_jobs(lint.jobs));
    return join(texts, "\n");
}

} // namespace preflight
