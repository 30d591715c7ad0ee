#include "cli/lint_nodes.h"

#include "base/error.h"
#include "cli/snapshot_input.h"
#include "probe/job_files.h"

namespace preflight {
namespace {

/// `auto` and its like say nothing of the machine.
ExpectedNode node_by_profile(const Profile& profile) {
    const bool describes_machine =
        profile.gpu_count || !profile.gpu_model.empty() || profile.adapters || profile.nvlinks;
    return describes_machine ? node_like_profile(profile) : any_node(profile);
}

} // namespace

LintNodes::LintNodes(const Options& options, const Setup& setup) : options_(&options), setup_(&setup) {
    const Profile& usual = setup.profiles.usual();
    if (!options.snapshots.empty())
        given_ = of_snapshot(options.snapshots.front());
    else if (options.profile_is_for_all && options.profile.name != "auto")
        given_ = node_by_profile(usual);
    // The site's plain key describes the job's node only if the site has no other kind.
    const SiteTables& tables = setup.site.tables();
    const bool has_one_kind = tables.kinds.empty() && tables.partitions.empty() && tables.bad.empty();
    last_resort_ = has_one_kind ? node_by_profile(usual) : any_node(load_profile("auto", {}));
}

const ExpectedNode& LintNodes::for_batch_job(const std::optional<std::string>& partitions) {
    const Partition* partition = partitions ? partition_for(setup_->site.tables().partitions, *partitions) : nullptr;
    if (given_ || partition == nullptr) return usual();
    try {
        if (partition->snapshot.empty()) return of_profile(partition->profile);
        if (!loaded_.contains(partition->snapshot)) loaded_[partition->snapshot] = of_snapshot(partition->snapshot);
        return loaded_.at(partition->snapshot);
    } catch (const InputError& error) {
        throw InputError(sformat("{}: {}", partition->place, error.what()));
    }
}

const ExpectedNode& LintNodes::for_machine_types(const Strings& types) {
    const std::string name = given_ ? "" : profile_for_machine(types);
    if (!name.empty()) return of_profile(name);
    return usual();
}

ExpectedNode LintNodes::of_snapshot(const std::string& path) const {
    Options reading;
    reading.snapshots = {path};
    TimeBudget budget{Seconds(options_->timeout)};
    std::optional<ExpectedNode> node;
    each_snapshot(reading, budget, [&](const Facts& facts) {
        if (node) throw InputError(path + ": lint takes one snapshot, and this file holds several");
        node = node_like_snapshot(facts, setup_->profiles.choose(facts).profile, size_of_node(facts));
    });
    return *node;
}

const ExpectedNode& LintNodes::of_profile(const std::string& name) {
    TimeBudget budget{Seconds(options_->timeout)};
    const auto read = [&](const std::string& path) {
        return read_settings_file(path, setup_->criteria.policy(), budget);
    };
    if (!loaded_.contains(name)) loaded_[name] = node_by_profile(load_profile(name, {.read_file = read}));
    return loaded_.at(name);
}

} // namespace preflight
