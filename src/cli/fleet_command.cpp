// Many nodes that are not one job.
#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/snapshot_input.h"
#include "cli/stored_node.h"
#include "report/fleet_formats.h"

namespace preflight {
namespace {

Fleet gather_fleet(const Options& options, TimeBudget& budget) {
    Setup setup(options, budget);
    setup.criteria.gives_advice = false;
    FleetGatherer gatherer;
    const auto judge_node = [&](Facts& facts, bool /*is_only_one*/) -> Gathering {
        if (!plan_shape(facts.job, job_environment(facts)).nodes) facts.job.nnodes = 2; // so that the network counts
        const Criteria criteria = criteria_for(facts, setup);
        const Judgement judgement = judge_snapshot(std::move(facts), criteria, setup, options);
        return [&, record = make_record(judgement, criteria.profile)]() mutable { gatherer.add(std::move(record)); };
    };
    work_on_snapshots(options, budget, judge_node, [&](const std::string& message) { gatherer.add_unread(message); });
    return std::move(gatherer).conclude(setup.criteria, options.hosts);
}

std::string render_fleet(const Fleet& fleet, Format format, const Style& style) {
    switch (format) {
    case Format::json: return render_fleet_json(fleet);
    case Format::prometheus: return render_fleet_prometheus(fleet);
    case Format::html: return render_fleet_html(fleet, style);
    default: return render_fleet_text(fleet, style);
    }
}

/// With faults of both kinds the job's code wins, as it does for one node.
int fleet_no_go_status(const Fleet& fleet, const Options& options) {
    const Severity enough = options.criteria.strict ? Severity::warn : Severity::fail;
    const auto is_jobs = [&](const SharedFinding& f) { return f->owner == Owner::job && f->severity >= enough; };
    const bool job_at_fault = any(fleet.nodes, [&](const FleetNode& node) { return any(node.findings, is_jobs); });
    return job_at_fault ? options.job_fault_exit : options.node_fault_exit;
}

} // namespace

Result run_fleet(const Options& options, TimeBudget& budget) {
    if (options.snapshots.empty()) throw InputError(sformat("usage: {}; - is stdin", options.subcommand->usage_line()));
    const auto fleet = std::make_shared<const Fleet>(gather_fleet(options, budget));
    const bool shows_them_itself =
        options.format == Format::text && isatty(STDOUT_FILENO) != 0 && !fleet->nodes.empty();
    if (!shows_them_itself)
        for (const std::string& message : fleet->unread) complain(message);
    Result result = plain_result("");
    if (!fleet->nodes.empty() || !fleet->absent.empty() || options.format != Format::text || !options.outputs.empty())
        result.render = [fleet](Format format, const Style& style) { return render_fleet(*fleet, format, style); };
    result.is_uneventful = fleet->standing() == Standing::pass;
    if (!fleet->go) result.status = fleet_no_go_status(*fleet, options);
    if (!fleet->unread.empty()) result.status = bad_input_status;
    return result;
}

} // namespace preflight
