#include "site/site_checks.h"

#include "base/error.h"
#include "site/site_program.h"

namespace preflight {
namespace {

/// What editors, patches and package managers leave behind.
bool is_leftover(const std::string& name) {
    const Strings endings = {"~",    "#",     ".bak", ".orig",     ".old",   ".rej",
                             ".swp", ".save", ".tmp", ".disabled", ".sample"};
    return name.starts_with('.') || has_text(name, ".dpkg-") || has_text(name, ".ucf-") || has_text(name, ".rpm") ||
           any(endings, [&](const std::string& ending) { return name.ends_with(ending); });
}

void add_site_file(const std::string& path, const FolderSources& sources, Rulebook& catalogue, SiteChecks& checks) {
    const auto pass_over = [&](const char* why) { checks.unread.push_back({path, why}); };
    const std::string name = lower(base_name(path));
    if (is_leftover(name)) return;
    const EntryKind kind = sources.kind_of(path);
    if (kind == EntryKind::not_a_file) return;
    if (kind == EntryKind::dead_link) return pass_over("it is a link that leads nowhere");
    if (has_text(name, ".toml.") && !name.ends_with(".toml")) return pass_over("its name does not end in .toml");

    if (name.ends_with(".toml")) {
        const std::string text = sources.read_file(path);
        if (trim(text).empty()) pass_over("it is empty");
        for (const Rule& rule : parse_rules(text, path, {"site", "known"})) catalogue.add_rule(rule);
    } else if (kind == EntryKind::executable) {
        sources.require_safe_to_run(path);
        const Check check = site_check(path, Unknown{"it was not run"});
        if (catalogue.find(check.id) != nullptr)
            throw InputError(sformat("{}: the id '{}' is already taken", path, check.id));
        catalogue.put(check);
        checks.programs.push_back(path);
    } else if (kind == EntryKind::script || name.ends_with(".sh")) {
        pass_over("it is a script that is not executable");
    }
}

} // namespace

SiteChecks load_site_checks(const Strings& folders, const FolderSources& sources, bool goes_on, Rulebook& catalogue) {
    SiteChecks checks;
    for (const std::string& folder : folders)
        for (const std::string& name : sources.list(folder)) {
            const std::string path = sformat("{}/{}", folder, name);
            try {
                add_site_file(path, sources, catalogue, checks);
            } catch (const InputError& error) {
                if (!goes_on) throw;
                checks.unread.push_back({path, sformat("it is left out ({})", error.what())});
            }
        }
    return checks;
}

} // namespace preflight
