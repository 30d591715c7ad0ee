// Every command, once, with its formats, options and help.
#pragma once

#include "cli/output.h"

namespace preflight {

struct Subcommand {
    enum class Operands { none, one, two, any, snapshots, files };

    std::string name;  ///< empty for the check itself
    std::string usage; ///< what follows the name
    std::string summary;
    std::string details; ///< for its own help
    Operands operands = Operands::none;
    bool reads_command = false; ///< a COMMAND may follow --
    std::vector<Format> formats = {Format::text};
    std::string options; ///< their names, beside those that every command has
    bool judges = false; ///< it gives a verdict, so defaults for --output apply to it
    bool is_about_other_nodes = false;
    bool obeys_site_file = true;
    /// Throws InputError. The check has none, since it may end by becoming COMMAND.
    Result (*run)(const Options&, TimeBudget&) = nullptr;

    bool has_option(const std::string& option) const;
    /// Text is what a command prints unless it is asked for more, whatever that is.
    bool writes(Format format) const { return format == Format::text || contains(formats, format); }
    std::string usage_line() const { return single_spaced("ncclpreflight " + name + " " + usage); }
};

/// The check comes first.
const std::vector<Subcommand>& subcommands();
/// The one that the first operands name; the check if there is none.
const Subcommand& subcommand_for(const Strings& operands);
/// Whether a command starts with this word.
bool is_subcommand(const std::string& word);

/// For the command that the options name, or for all. `width` is the terminal's.
std::string help_text(const Options& options, std::size_t width);

/// Check this node or judge snapshots; then, on a go, become COMMAND. After a check of this node it may exit.
int run_check(const Options& options, TimeBudget& budget);
/// The part of that for --from.
int judge_snapshots(const Options& options, TimeBudget& budget);
/// Throws InputError if --from holds several.
Report judge_one_snapshot(const Options& options, TimeBudget& budget);

Result run_lint(const Options& options, TimeBudget& budget);
Result run_topo(const Options& options, TimeBudget& budget);
Result run_triage(const Options& options, TimeBudget& budget);
Result run_snapshot(const Options& options, TimeBudget& budget);
Result run_fleet(const Options& options, TimeBudget& budget);
Result run_diff(const Options& options, TimeBudget& budget);
Result run_site(const Options& options, TimeBudget& budget);
Result run_list(const Options& options, TimeBudget& budget);
Result run_explain(const Options& options, TimeBudget& budget);
Result run_profile_list(const Options& options, TimeBudget& budget);
Result run_profile_show(const Options& options, TimeBudget& budget);
Result run_profile_learn(const Options& options, TimeBudget& budget);
Result run_install(const Options& options, TimeBudget& budget);

} // namespace preflight
