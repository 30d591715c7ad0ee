#include "cli/site_inputs.h"

#include <unistd.h>

#include "base/error.h"
#include "cli/io.h"
#include "facts/snapshot.h"
#include "os/files.h"
#include "os/user_files.h"
#include "probe/site_programs.h"
#include "site/site_program.h"

namespace preflight {
namespace {

EntryKind kind_of_file(const std::string& path) {
    if (!path_exists(path)) return EntryKind::dead_link;
    if (!is_regular_file(path)) return EntryKind::not_a_file;
    if (access(path.c_str(), X_OK) == 0) return EntryKind::executable;
    return has_text(read_attribute(path).substr(0, 5), "#!") ? EntryKind::script : EntryKind::plain;
}

/// No name holds a slash, so that can stand between them.
Strings names_in(const std::string& folder, TimeBudget& budget) {
    const auto list = [&] {
        if (access((folder + "/.").c_str(), R_OK) != 0)
            throw InputError(sformat("--checks-dir: {}: {}", folder, system_error_text()));
        return join(list_directory(folder), "/");
    };
    return words(within_budget(budget, folder, list), "/");
}

FolderSources folder_sources(const ContextPolicy& policy, TimeBudget& budget) {
    const auto kind_of = [&](const std::string& path) {
        const auto look = [&] { return name_of(kind_of_file(path)); };
        return value_named<EntryKind>(within_budget(budget, path, look)).value_or(EntryKind::plain);
    };
    const auto require_safe_to_run = [&](const std::string& path) {
        if (geteuid() != 0) return;
        within_budget(budget, path, [&] {
            require_trusted(path);
            return "";
        });
    };
    return {.list = [&](const std::string& folder) { return names_in(folder, budget); },
            .kind_of = kind_of,
            .read_file = [&](const std::string& path) { return read_settings_file(path, policy, budget); },
            .require_safe_to_run = require_safe_to_run};
}

} // namespace

std::string read_settings_file(const std::string& path, const ContextPolicy& policy, TimeBudget& budget) {
    return within_budget(budget, path, [&] {
        if (policy.beside_other_jobs) require_trusted(path);
        return read_input(path, largest_toml_file);
    });
}

SiteInputs::SiteInputs(const Options& options, Rulebook& catalogue, TimeBudget& budget) : catalogue_(&catalogue) {
    const ContextPolicy& policy = options.criteria.policy();
    // One file, which a user may have planted, must not turn a prolog off.
    checks_ = load_site_checks(options.check_folders, folder_sources(policy, budget), policy.drains_node, catalogue);
    tables_ = read_site_tables(options.site, catalogue.ids());
    Strings errors;
    for (const BadTable& table : tables_.bad) add_once(errors, table.error);
    for (const std::string& error : errors) complain(error + " (that table is left out)");
}

void SiteInputs::consult(Facts& facts, const Criteria& criteria, TimeBudget& budget) const {
    append(facts.unread_inputs, checks_.unread);
    append(facts.unread_inputs, bad_tables_for(tables_, facts.host));
    const Strings paths = filtered(
        checks_.programs, [&](const std::string& path) { return criteria.selects(site_check_id(base_name(path))); });
    if (paths.empty()) return;
    const std::string input = write_snapshot(facts) + "\n";
    const auto outputs =
        budget.spend([&](Seconds time) { return run_site_programs(paths, input, largest_program_output, time); });
    for (std::size_t i = 0; i < paths.size(); ++i) catalogue_->put(site_check(paths[i], outputs[i]));
}

} // namespace preflight
