#include "cli/presenting.h"

#include "base/error.h"
#include "cli/io.h"
#include "cli/output.h"
#include "cli/passages.h"

namespace preflight {
namespace {

Result result_of(const Report& report) {
    return {.render = [&](Format format, const Style& style) { return render(report, format, style); },
            .is_uneventful = report.is_plain_go() && report.exports().empty()};
}

/// For people, each finding is shown once a node, however many ranks have it.
void show(const Report& report, const Options& options, const LaunchShare& share) {
    if (options.format != Format::text && options.format != Format::slurm) return print_report(report, options);
    Strings items = mapped(report.findings, [](const Finding& finding) { return finding.id + finding.message; });
    items.push_back(decision_text(report) + name_of(report.verdict()) +
                    join(shell_commands(combined(report.exports()))));
    share.show_once(items, [&](const std::vector<bool>& is_new) {
        Report own = report;
        own.findings.clear();
        for (std::size_t i = 0; i < report.findings.size(); ++i)
            if (is_new[i]) own.findings.push_back(report.findings[i]);
        if (!is_new.back()) own.waived.clear();
        own.shown_elsewhere = !is_new.back() && own.verdict() == Verdict::pass;
        if (!own.shown_elsewhere || options.format == Format::slurm) print_report(own, options);
    });
}

} // namespace

int no_go_status(const Report& report, const Options& options) {
    // With faults of both kinds the job's code wins, since another node would fail too.
    const bool job_at_fault =
        any(blockers(report.findings, options.criteria), [](const Finding& f) { return f.owner == Owner::job; });
    return job_at_fault ? options.job_fault_exit : options.node_fault_exit;
}

void print_report(const Report& report, const Options& options) { print_result(result_of(report), options); }

int present(Report report, const Options& options, TimeBudget& budget, const LaunchShare& share) {
    // A snapshot's own places are in files of another machine.
    if (!options.command.empty()) add_passages(report, {}, budget);
    bool written = write_files(result_of(report).render, options, budget);
    try {
        show(report, options, share);
    } catch (const InputError& error) {
        complain(error.what());
        written = false;
    }
    if (!report.go()) return no_go_status(report, options);
    const bool must_go_on =
        options.criteria.policy().drains_node || (options.criteria.report_only && options.starts_command());
    return written || must_go_on ? 0 : bad_input_status;
}

} // namespace preflight
