#include "cli/site_checks.h"

#include <unistd.h>

#include "base/error.h"
#include "base/toml.h"
#include "facts/snapshot.h"
#include "os/children.h"
#include "os/files.h"
#include "os/user_files.h"
#include "probe/site_programs.h"
#include "site/site_program.h"

namespace preflight {
namespace {

enum class SiteFile { other, rules, program, dead_link, idle_script, misnamed_rules };
VALUES(SiteFile, "other", "rules", "program", "dead-link", "idle-script", "misnamed-rules")

/// What editors, patches and package managers leave behind.
bool is_leftover(const std::string& name) {
    const Strings endings = {"~",    "#",     ".bak", ".orig",     ".old",   ".rej",
                             ".swp", ".save", ".tmp", ".disabled", ".sample"};
    return name.starts_with('.') || has_text(name, ".dpkg-") || has_text(name, ".ucf-") || has_text(name, ".rpm") ||
           any(endings, [&](const std::string& ending) { return lower(name).ends_with(ending); });
}

SiteFile kind_of_site_file(const std::string& path) {
    note_step(path);
    const std::string name = lower(base_name(path));
    if (is_leftover(name)) return SiteFile::other;
    if (!path_exists(path)) return SiteFile::dead_link;
    if (!is_regular_file(path)) return SiteFile::other;
    if (name.ends_with(".toml")) return SiteFile::rules;
    if (has_text(name, ".toml.")) return SiteFile::misnamed_rules;
    if (access(path.c_str(), X_OK) == 0) {
        if (geteuid() == 0) require_trusted(path);
        return SiteFile::program;
    }
    const bool is_script = name.ends_with(".sh") || has_text(read_attribute(path).substr(0, 5), "#!");
    return is_script ? SiteFile::idle_script : SiteFile::other;
}

/// Each file's kind and name, in order of name. No name holds a slash, so one follows each of them.
std::string list_site_folder(const std::string& folder) {
    if (access((folder + "/.").c_str(), R_OK) != 0)
        throw InputError(sformat("--checks-dir: {}: {}", folder, system_error_text()));
    std::string listing;
    for (const std::string& name : list_directory(folder))
        listing += sformat("{}/{}/", name_of(kind_of_site_file(sformat("{}/{}", folder, name))), name);
    return listing;
}

} // namespace

std::string read_settings_file(const std::string& path, const ContextPolicy& policy) {
    if (policy.beside_other_jobs) require_trusted(path);
    return read_input(path, largest_toml_file);
}

SiteChecks::SiteChecks(const Options& options, Rulebook& catalogue, TimeBudget& budget) : catalogue_(&catalogue) {
    const auto add_rules = [&](const std::string& path) {
        const std::string text =
            within_budget(budget, path, [&] { return read_settings_file(path, options.criteria.policy()); });
        if (trim(text).empty()) unread_.push_back({path, "it is empty"});
        const std::vector<Rule> rules = parse_rules(text, path, {"site", "known"});
        for (const Rule& rule : rules) catalogue.add_rule(rule);
    };
    const auto add_program = [&](const std::string& path) {
        const Check check = site_check(path, Unknown{"it was not run"});
        if (catalogue.find(check.id) != nullptr)
            throw InputError(sformat("{}: the id '{}' is already taken", path, check.id));
        catalogue.put(check);
        programs_.push_back(path);
    };
    for (const std::string& folder : options.check_folders) {
        const Strings listing = words(within_budget(budget, folder, [&] { return list_site_folder(folder); }), "/");
        for (std::size_t i = 0; i + 1 < listing.size(); i += 2) {
            const std::string path = sformat("{}/{}", folder, listing[i + 1]);
            switch (value_named<SiteFile>(listing[i]).value_or(SiteFile::other)) {
            case SiteFile::rules: add_rules(path); break;
            case SiteFile::program: add_program(path); break;
            case SiteFile::dead_link: unread_.push_back({path, "it is a link that leads nowhere"}); break;
            case SiteFile::idle_script: unread_.push_back({path, "it is a script that is not executable"}); break;
            case SiteFile::misnamed_rules: unread_.push_back({path, "its name does not end in .toml"}); break;
            case SiteFile::other: break;
            }
        }
    }
}

void SiteChecks::consult(Facts& facts, const Criteria& criteria, TimeBudget& budget) const {
    append(facts.unread_inputs, unread_);
    const Strings paths =
        filtered(programs_, [&](const std::string& path) { return criteria.selects(site_check_id(base_name(path))); });
    if (paths.empty()) return;
    const std::string input = write_snapshot(facts) + "\n";
    const auto outputs =
        budget.spend([&](Seconds time) { return run_site_programs(paths, input, largest_program_output, time); });
    for (std::size_t i = 0; i < paths.size(); ++i) catalogue_->put(site_check(paths[i], outputs[i]));
}

} // namespace preflight
