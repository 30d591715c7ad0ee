#include "cli/setup.h"

#include "base/error.h"
#include "cli/io.h"
#include "compare/traits.h"
#include "job/secrets.h"
#include "live/trials.h"
#include "os/process.h"
#include "os/user_files.h"
#include "probe/node.h"
#include "probe/software/program.h"

namespace preflight {
namespace {

void require_program(const std::string& program, TimeBudget& budget) {
    if (within_budget(budget, program, [&] { return find_executable(program, process_environment()); }).empty())
        throw InputError(sformat("--program: {} is not found", program));
}

Facts probe_or_share(NodeQuestion question, TimeBudget& budget, const LaunchShare& share) {
    std::optional<Facts> own;
    TimeBudget patience(longest_probing(budget.whole()));
    const std::optional<Facts> earlier = share.take_or_leave(LaunchShare::Work::probes, patience, [&] {
        own = probe_node(question, budget);
        return share.is_open() ? hardware_of(*own) : Facts();
    });
    if (own) return std::move(*own);
    question.earlier = &*earlier;
    return probe_node(question, budget);
}

TrialOptions trial_options(const Options& options, Seconds timeout) {
    // The other nodes wait for this one for little more than half of their timeout.
    return {.timeout = timeout,
            .last_cure_starts = options.cluster ? deadline_in(options.cluster_timeout / 3) : Deadline::max(),
            .announce = [](const std::string& trial) { show_progress(sformat("trying {}...", trial)); }};
}

std::optional<Trials> try_or_share(const Facts& facts, const Criteria& criteria, const TrialOptions& options,
                                   const LaunchShare& share) {
    std::optional<Trials> own;
    TimeBudget patience(longest_trials(options.timeout));
    const std::optional<Facts> earlier = share.take_or_leave(LaunchShare::Work::trials, patience, [&] {
        own = run_trials(facts, criteria, options);
        show_progress("");
        return Facts{.trials = own};
    });
    return earlier ? earlier->trials : own;
}

NodeProfiles load_profiles(const Options& options, const SiteTables& tables, const Catalogue& catalogue,
                           TimeBudget& budget, const std::optional<std::string>& host) {
    const auto read = [&](const std::string& path) {
        return read_settings_file(path, options.criteria.policy(), budget);
    };
    return {options.profile,
            options.profile_is_for_all ? std::vector<NodeKind>() : tables.kinds,
            {.check_ids = catalogue.ids(), .read_file = read},
            host};
}

} // namespace

std::string todays_date() {
    const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()));
    return sformat("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                   static_cast<unsigned>(date.day()));
}

Setup::Setup(const Options& options, TimeBudget& budget, const std::optional<std::string>& host)
    : site(options, catalogue, budget), profiles(load_profiles(options, site.tables(), catalogue, budget, host)),
      waivers(waivers_under(options.criteria.policy(), site.tables()), todays_date()),
      variables_tested(catalogue.variables_tested()), criteria(options.criteria) {
    catalogue.require_names(criteria.only, "--only");
    catalogue.require_names(criteria.skip, "--skip");
    catalogue.require_names(criteria.require, "--require");
    criteria.catalogue = &catalogue;
    criteria.traits_of = job_traits_of;
    criteria.profile = profiles.usual();
    if (!waivers.empty()) criteria.waivers = &waivers;
}

Options without_criteria(Options options, const std::string& profile) {
    options.profile = {.name = profile};
    options.site = {};
    options.criteria = {.context = options.criteria.context};
    return options;
}

Facts look_at_node(const Options& options, std::optional<Setup>& setup, TimeBudget& budget, const LaunchShare& share) {
    if (!options.program.empty()) require_program(options.program, budget);
    const auto load = [&] {
        if (!setup) setup.emplace(options, budget, options.criteria.policy().drains_node ? node_name() : host_name());
    };
    if (options.criteria.narrows_probes()) load();
    const Criteria& criteria = setup ? setup->criteria : options.criteria;
    Facts facts = probe_or_share({.job = options.job,
                                  .command = options.command,
                                  .program = options.program,
                                  .probes = options.is_check() ? probes_needed(criteria) : criteria.policy().probes,
                                  .is_for_node = criteria.policy().drains_node,
                                  .meanwhile = load},
                                 budget, share);
    NodeProfile chosen = setup->profiles.choose(facts);
    setup->criteria.profile = std::move(chosen.profile);
    setup->waivers = setup->waivers.on_node(facts);
    facts.profile = std::move(chosen.record);
    if (criteria.live)
        facts.trials = try_or_share(facts, setup->criteria, trial_options(options, budget.whole()), share);
    withhold_secrets(facts, setup->variables_tested);
    return facts;
}

} // namespace preflight
