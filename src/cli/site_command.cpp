// Checks a site's file before it is deployed.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/setup.h"
#include "cli/snapshot_input.h"
#include "os/files.h"
#include "os/user_files.h"
#include "report/site_formats.h"

namespace preflight {
namespace {

/// Each node once. A snapshot also tells its product.
std::vector<NodeName> nodes_of_site(const Options& options, TimeBudget& budget) {
    std::map<std::string, NodeName> nodes;
    const auto add = [&](const NodeName& node) { nodes[lower(split(node.host, ".").front())] = node; };
    for (const std::string& host : options.hosts) add({.host = host});
    if (!options.snapshots.empty())
        each_snapshot(options, budget, [&](const Facts& facts) { add(node_name_of(facts)); });
    return mapped(nodes, [](const auto& entry) { return entry.second; });
}

/// Loads all that the file names, as a node would, and notes each mistake.
class SiteTrial {
public:
    SiteTrial(std::string path, TimeBudget& budget) : path_(std::move(path)), budget_(&budget) {}

    SiteReview review(const std::vector<NodeName>& nodes) {
        const std::string text = within_budget(*budget_, path_, [&] { return read_input(path_, largest_toml_file); });
        Options options;
        attempt_to("", [&] { options = options_in_site_file(text, path_); });
        if (!remarks_.empty() && is_profile(text))
            remarks_.back().text = path_ + " is a profile. The site's file names it, as in profile = \"/etc/FILE\"";
        if (trim(text).empty()) remarks_.push_back({.text = path_ + " is empty"});
        if (path_ == site_file) attempt_to("a prolog will refuse it: ", [&] { read(path_); });
        try_checks(options);
        const SiteTables tables = read_site_tables(options.site, catalogue_.ids());
        try_profiles(options, tables);
        SiteReview result = review_site(tables, options.profile.name, nodes, todays_date());
        result.path = path_;
        result.remarks.insert(result.remarks.begin(), remarks_.begin(), remarks_.end());
        return result;
    }

private:
    void attempt_to(const std::string& lead, const std::function<void()>& load) {
        try {
            load();
        } catch (const InputError& error) {
            remarks_.push_back({Severity::fail, lead + error.what()});
        }
    }

    bool is_profile(const std::string& text) const {
        try {
            load_profile("/given.toml",
                         {.check_ids = catalogue_.ids(), .read_file = [&](const std::string&) { return text; }});
            return true;
        } catch (const InputError&) {
            return false;
        }
    }

    /// Before it is deployed, what the file names under /etc may lie beside it.
    std::string staged(const std::string& path) const {
        const std::string etc = parent_path(site_file);
        if (path_ == site_file || !path.starts_with(etc + "/")) return path;
        const std::string beside = parent_path(path_) + path.substr(etc.size());
        return within_budget(*budget_, beside, [&] { return path_exists(beside) ? beside : path; });
    }

    /// Owners and modes count only once the files are in place.
    std::string read(const std::string& path) const {
        return read_settings_file(staged(path), policy_of(path_ == site_file ? Context::prolog : Context::job),
                                  *budget_);
    }

    static std::string place_of(const Options& options, const std::string& name) {
        const TomlValue* entry =
            first(options.site.options, [&](const TomlValue& option) { return option_name(option.key) == name; });
        return entry != nullptr ? entry->place + ": " : "";
    }

    void refuse_relative(const Options& options, const std::string& name, const std::string& path) {
        if (path.starts_with('/')) return;
        remarks_.push_back(
            {Severity::fail,
             sformat("{}'{}' will be looked for in the folder where each run starts; give its whole path",
                     place_of(options, name), path)});
    }

    void try_checks(const Options& options) {
        Options folders_only;
        for (const std::string& folder : options.check_folders) {
            refuse_relative(options, "checks-dir", folder);
            if (folder.starts_with('/')) folders_only.check_folders.push_back(staged(folder));
        }
        attempt_to(place_of(options, "checks-dir"),
                   [&] { const SiteInputs loaded(folders_only, catalogue_, *budget_); });
        const auto require_names = [&](const char* name, const Strings& names) {
            attempt_to(place_of(options, name), [&] { catalogue_.require_names(names, name); });
        };
        require_names("only", options.criteria.only);
        require_names("skip", options.criteria.skip);
        require_names("also-skip", options.also_skipped);
        require_names("require", options.criteria.require);
    }

    void try_profiles(const Options& options, const SiteTables& tables) {
        const ProfileSources sources{.check_ids = catalogue_.ids(),
                                     .read_file = [&](const std::string& path) { return read(path); }};
        const std::string& usual = options.profile.name;
        if (is_profile_path(usual) && !usual.starts_with('/'))
            refuse_relative(options, "profile", usual);
        else if (!usual.empty())
            attempt_to(place_of(options, "profile"), [&] { load_profile(usual, sources); });
        for (const NodeKind& kind : tables.kinds)
            if (!kind.is_guess) attempt_to(kind.place + ": ", [&] { load_profile(kind.profile, sources); });
        for (const Partition& partition : tables.partitions)
            attempt_to(partition.place + ": ", [&] {
                if (partition.snapshot.empty())
                    load_profile(partition.profile, sources);
                else
                    each_snapshot({.snapshots = {staged(partition.snapshot)}}, *budget_, [](const Facts&) {});
            });
    }

    std::string path_;
    TimeBudget* budget_;
    Rulebook catalogue_;
    std::vector<SiteRemark> remarks_;
};

} // namespace

Result run_site(const Options& options, TimeBudget& budget) {
    if (options.operands.size() > 1) throw InputError("usage: " + options.subcommand->usage_line());
    const std::vector<NodeName> nodes = nodes_of_site(options, budget);
    const SiteReview review =
        SiteTrial(options.operands.empty() ? site_file : options.operands.front(), budget).review(nodes);
    const bool fails = review.has(Severity::fail) || (options.criteria.strict && review.has(Severity::warn));
    const auto render_as = [review](Format format, const Style& style) {
        return format == Format::json ? render_site_json(review) : render_site_text(review, style);
    };
    return {.render = render_as, .is_uneventful = review.remarks.empty(), .status = fails ? 1 : 0};
}

} // namespace preflight
