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
    const std::optional<Facts> earlier = share.take_or_leave(LaunchShare::Work::probes, budget, [&] {
        own = probe_node(question, budget);
        return share.is_open() ? hardware_of(*own) : Facts();
    });
    if (own) return std::move(*own);
    question.earlier = &*earlier;
    return probe_node(question, budget);
}

std::optional<Trials> try_or_share(const Facts& facts, const Criteria& criteria, Seconds timeout,
                                   const LaunchShare& share) {
    std::optional<Trials> own;
    TimeBudget patience(trial_count * timeout);
    const std::optional<Facts> earlier = share.take_or_leave(LaunchShare::Work::trials, patience, [&] {
        const auto announce = [](const std::string& trial) { show_progress(sformat("trying {}...", trial)); };
        own = run_trials(facts, criteria, {.timeout = timeout, .announce = announce});
        show_progress("");
        return Facts{.trials = own};
    });
    return earlier ? earlier->trials : own;
}

ProfileSources profile_sources(const Catalogue& catalogue, const ContextPolicy& policy, TimeBudget& budget) {
    return {.check_ids = catalogue.ids(), .read_file = [&](const std::string& path) {
                return within_budget(budget, path, [&] { return read_settings_file(path, policy); });
            }};
}

/// In UTC, so that every node agrees and no user's TZ has a say.
std::string todays_date() {
    const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()));
    return sformat("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                   static_cast<unsigned>(date.day()));
}

void require_known_findings(const std::vector<Waiver>& waivers, const Catalogue& catalogue) {
    for (const Waiver& waiver : waivers) {
        const bool may_be_from_another_folder = is_one_of(family_of(waiver.finding), {"site", "known"});
        if (catalogue.find(waiver.finding) == nullptr && !may_be_from_another_folder)
            throw InputError(sformat("{}: {}", waiver.place, unknown_name("check", waiver.finding, catalogue.ids())));
    }
}

} // namespace

Setup::Setup(const Options& options, TimeBudget& budget, const std::optional<std::string>& host)
    : site(options, catalogue, budget),
      profiles(options, profile_sources(catalogue, options.criteria.policy(), budget), host),
      waivers(options.site.waivers, todays_date()), variables_tested(catalogue.variables_tested()),
      criteria(options.criteria) {
    catalogue.require_names(criteria.only, "--only");
    catalogue.require_names(criteria.skip, "--skip");
    catalogue.require_names(criteria.require, "--require");
    require_known_findings(options.site.waivers, catalogue);
    criteria.catalogue = &catalogue;
    criteria.traits_of = job_traits_of;
    criteria.profile = profiles.usual();
    if (!options.site.waivers.empty()) criteria.waivers = &waivers;
}

Facts look_at_node(const Options& options, std::optional<Setup>& setup, TimeBudget& budget, const LaunchShare& share) {
    if (!options.program.empty()) require_program(options.program, budget);
    const auto load = [&] {
        if (!setup) setup.emplace(options, budget, host_name());
    };
    if (options.criteria.narrows_probes()) load();
    const Criteria& criteria = setup ? setup->criteria : options.criteria;
    Facts facts =
        probe_or_share({.job = options.job,
                        .command = options.command,
                        .program = options.program,
                        .probes = options.operands.empty() ? probes_needed(criteria) : criteria.policy().probes,
                        .retries_hangs = criteria.policy().drains_node,
                        .meanwhile = load},
                       budget, share);
    NodeProfile chosen = setup->profiles.choose(facts);
    setup->criteria.profile = std::move(chosen.profile);
    facts.profile = std::move(chosen.record);
    if (criteria.live) facts.trials = try_or_share(facts, setup->criteria, budget.whole(), share);
    withhold_secrets(facts, setup->variables_tested);
    return facts;
}

} // namespace preflight
