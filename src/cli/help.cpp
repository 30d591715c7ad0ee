#include "base/layout.h"
#include "cli/commands.h"
#include "cli/option_table.h"

namespace preflight {
namespace {

/// The completions and the man page look for two spaces before the description.
std::string help_row(const std::string& term, const std::string& description, std::size_t column, std::size_t width) {
    return wrapped(sformat("  {:<{}}  ", term, column), description, width);
}

std::string usage_row(const std::string& line, const std::string& summary) {
    constexpr std::size_t column = 39;
    return help_row(line, summary, column, SIZE_MAX);
}

std::string formats_of(const Subcommand& subcommand) {
    Strings names = mapped(subcommand.formats, name_of<Format>);
    names.front() += " (default)";
    const std::string last = names.back();
    names.pop_back();
    return names.empty() ? last : sformat("{} or {}", join(names), last);
}

/// The main help has every option, since the completions and the man page are made from it.
std::string option_rows(const Subcommand& subcommand, std::size_t width) {
    const auto term = [](const Option& option) { return trim(sformat("--{} {}", option.name, option.value_name)); };
    const std::vector<Option> options = filtered(option_table(), [&](const Option& option) {
        return subcommand.name.empty() || subcommand.has_option(option.name);
    });
    std::size_t column = 0;
    for (const Option& option : options) column = std::max(column, term(option).size());
    std::string rows = "Options:\n";
    for (const Option& option : options)
        rows += help_row(term(option), option.name == "format" ? formats_of(subcommand) : option.help, column, width);
    return rows;
}

std::string help_on(const Subcommand& subcommand, std::size_t width) {
    const std::string details = subcommand.details.empty() ? "" : wrapped("", subcommand.details, width) + "\n";
    return sformat("Usage:\n{}\n{}{}", usage_row(subcommand.usage_line(), subcommand.summary), details,
                   option_rows(subcommand, width));
}

std::string main_help(std::size_t width) {
    std::string usage;
    for (const Subcommand& subcommand : subcommands()) {
        usage += usage_row(subcommand.usage_line(), subcommand.summary);
        if (subcommand.name.empty())
            usage += usage_row("ncclpreflight [OPTIONS] -- COMMAND...", "check, then run COMMAND on a go") +
                     usage_row("ncclpreflight [OPTIONS] --from FILE...", "judge snapshots; several as one job");
        if (subcommand.has_option("running"))
            usage += usage_row(sformat("ncclpreflight {} --running", subcommand.name), "why is this job stuck now?");
    }
    return sformat(R"(ncclpreflight says what NCCL will do on this node with this environment,
whether that will work, whose fault it is if not, and which variables to set.

Usage:
{}
{}
Each command has its own --help. An option that is not given comes from
NCCLPREFLIGHT_<OPTION>, then from /etc/ncclpreflight.toml.

Exit status: 0 go, 1 no-go, 2 bad usage or input, 126 or 127 if COMMAND cannot
start, and otherwise COMMAND's own. fleet gives 1 if a node fails, diff gives 1
if the snapshots differ, and both give 2 if a snapshot cannot be read. So does
lint for a job's file, after it has judged the others.

Examples:
  ncclpreflight lint --profile dgx-h200 train.sbatch
  ncclpreflight --profile h200 --nnodes 2
  ncclpreflight --apply -- torchrun --nproc-per-node 8 train.py
  ncclpreflight --nnodes 1 --mesh 4x2:32 --only nvls
  ncclpreflight snapshot > node.json; ncclpreflight --from node.json
  ncclpreflight fleet snapshots/ --output html=fleet.html
  ncclpreflight snapshot | ncclpreflight diff yesterday.json -
)",
                   usage, option_rows(subcommands().front(), width));
}

} // namespace

std::string help_text(const Options& options, std::size_t width) {
    if (!options.is_check()) return help_on(*options.subcommand, width);
    Strings helps; // `profile --help` is about all that start with that word
    for (const Subcommand& subcommand : subcommands())
        if (!options.operands.empty() && subcommand.name.starts_with(options.operands.front() + " "))
            helps.push_back(help_on(subcommand, width));
    return helps.empty() ? main_help(width) : join(helps, "\n");
}

} // namespace preflight
