// Check this node, alone or with the job's others, and then become COMMAND.
#include <cstdlib>

#include <unistd.h>

#include "cli/commands.h"
#include "cli/exec.h"
#include "cli/io.h"
#include "cli/presenting.h"
#include "cli/setup.h"
#include "cluster/pmix_store.h"
#include "cluster/session.h"
#include "os/files.h"
#include "os/process.h"
#include "os/user_files.h"

namespace preflight {
namespace {

/// Then the job may be the script's next line.
bool parent_is_shell() { return read_attribute(sformat("/proc/{}/comm", getppid())).ends_with("sh"); }

/// srun and mpirun give a rank no terminal, so there --verbose asks for a line at each step.
void announce_trial(const std::string& trial, const Options& options) {
    const std::string text = trial.empty() ? "" : sformat("trying {}...", trial);
    if (options.verbose && isatty(STDERR_FILENO) == 0 && !text.empty()) complain(text);
    if (options.criteria.live) show_progress(text);
}

/// In a child, so that PMIx, the listeners and their threads are all gone before COMMAND starts.
ClusterDecision decide_with_peers(ExchangeKind kind, const ClusterRequest& request, const Publisher& publish,
                                  TimeBudget& budget) {
    const Environment environment = process_environment();
    const auto work = [&] {
        check_cluster(kind, environment, request, publish,
                      [](const ClusterDecision& decision) { deliver(write_message(decision)); });
        return std::string();
    };
    const ChildResult result = run_children({{.work = work, .prints = true}}, Seconds(request.timeout + 1)).front();
    if (const std::string slots = reader_slots_file(environment); kind == ExchangeKind::pmix && !slots.empty())
        within_budget(budget, slots, [&] {
            free_reader_slots(environment);
            return "";
        });
    if (result.delivered) return read_message<ClusterDecision>(result.output);
    const std::string trouble = sformat("{}: {}", result.failure->step, result.failure->detail);
    return {.status = publish(report_without_peers(request, trouble)), .published = true};
}

/// Rank 0 prints the report, but each rank's shell must get its own changes and the decision.
void export_to_own_shell(Report own, const ClusterDecision& decision, const Options& options) {
    own.shown_elsewhere = true;
    own.applied = decision.applied;
    own.decision = decision.status == 0 ? Decision::go : Decision::no_go;
    if (options.apply) own.advice.automatic.clear();
    print_report(own, options);
}

} // namespace

int run_check(const Options& options, TimeBudget& budget) {
    if (!options.snapshots.empty()) return judge_snapshots(options, budget);
    const Environment environment = process_environment();
    const LaunchShare share(environment, options.request, budget.whole());
    std::optional<Setup> setup;
    Facts facts = look_at_node(options, setup, budget, share);
    if (options.dry_run && is_login_node(facts) && base_name(options.command.front()) == "sbatch" && !options.cluster)
        return write_result(run_lint(options, budget), options, budget);
    const Criteria& criteria = setup->criteria;
    setup->site.consult(facts, criteria, budget);
    const Report report = report_on(facts, criteria);

    const Publisher publish = [&](const Report& final_report) { return present(final_report, options, budget, share); };
    ClusterDecision decision;
    const auto exchange = options.cluster ? choose_exchange(environment, *report.node) : std::nullopt;
    if (options.cluster && !exchange) complain("this pod is in no gang, so it is checked alone");
    if (exchange) {
        const std::optional<Count> local_rank = plan_shape({}, environment).local_rank;
        const bool has_own_log = is_served_by_first_node(*exchange) && !environment.contains("SLURM_STEP_ID");
        const ClusterRequest request{.facts = facts,
                                     .criteria = criteria,
                                     .report = report,
                                     .leads_node = !local_rank || local_rank->value == 0,
                                     .apply = options.apply,
                                     .job_follows = options.starts_command() || parent_is_shell(),
                                     .has_own_log = has_own_log,
                                     .makes_page = options.writes(Format::html),
                                     .timeout = options.cluster_timeout,
                                     .start = deadline_in(0),
                                     .announce = [&](const std::string& trial) { announce_trial(trial, options); }};
        decision = decide_with_peers(*exchange, request, publish, budget);
        if (criteria.report_only && options.starts_command()) decision.status = 0; // whatever rank 0 was told
        if (!decision.published && exports_advice(options.format)) export_to_own_shell(report, decision, options);
    } else if (options.apply) {
        const Report advised = report_of(judge_with_advice(facts, criteria, report), criteria);
        decision = {.status = publish(advised), .applied = advised.applied};
    } else {
        decision = {.status = publish(report)};
    }
    if (options.dry_run_is_default && !options.command.empty())
        complain(sformat("COMMAND was not started, because {} or {} asks for a dry run", variable_for_option("dry-run"),
                         site_file));
    // Like exec, this frees nothing: that would fault in each page that the probes' children shared.
    if (decision.status != 0 || !options.starts_command()) std::quick_exit(decision.status);
    return exec_command(options.command, combined(decision.applied));
}

} // namespace preflight
