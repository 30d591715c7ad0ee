#include <cerrno>
#include <ctime>

#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/profile_command.h"
#include "cli/setup.h"
#include "cli/triage_command.h"
#include "facts/snapshot.h"
#include "os/files.h"
#include "os/user_files.h"
#include "report/manual.h"

namespace preflight {
namespace {

std::string take_snapshot(const Call& call) {
    std::optional<Setup> setup;
    Facts facts = look_at_node(call.options, setup, call.budget);
    facts.taken_at = static_cast<std::uint64_t>(std::time(nullptr));
    return write_snapshot(facts) + "\n";
}

Report judge_for_paths(const Call& call) {
    if (std::optional<Setup> setup; call.options.snapshots.empty()) {
        const Facts facts = look_at_node(call.options, setup, call.budget);
        return report_on(facts, setup->criteria);
    }
    return judge_one_snapshot(call.options, call.budget);
}

std::string show_paths(const Call& call) {
    const Format format = call.options.format;
    if (format != Format::text && format != Format::json && format != Format::html)
        throw InputError("topo prints text, json or html");
    const Report report = judge_for_paths(call);
    const Style style = style_for(STDOUT_FILENO);
    return format == Format::text ? render_paths(report, style) : render(report, format, style);
}

std::string list(const Call& call) {
    const Setup setup(without_criteria(call.options), call.budget);
    if (call.options.markdown) return checks_page(setup.catalogue);
    return list_checks(setup.catalogue, isatty(STDOUT_FILENO) != 0 ? output_width() : SIZE_MAX);
}

std::string explain_check(const Call& call) {
    return explain(Setup(without_criteria(call.options), call.budget).catalogue, call.operand, output_width());
}

std::string install(const Call& call) {
    constexpr std::size_t largest_binary = 1 << 30;
    const std::string& folder = call.operand;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it
    const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    const char* self = path_exists("/proc/self/exe") ? "/proc/self/exe" : started_as;
    const std::string binary = read_input(self, largest_binary);
    within_budget(call.budget, folder, [&] {
        if (mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
            throw InputError(sformat("cannot make {}: {}", folder, system_error_text()));
        umask(022); // the main container may run as another user
        write_output(folder + "/ncclpreflight", binary, 0755);
        return "";
    });
    return printable(sformat("installed {}/ncclpreflight", folder)) + "\n";
}

struct Subcommand {
    std::string name;
    std::string operand;
    std::string (*output)(const Call&);
};

std::vector<Subcommand> printing_subcommands() {
    return {{"snapshot", "", take_snapshot},
            {"topo", "", show_paths},
            {"list", "", list},
            {"explain", "ID", explain_check},
            {"profile list", "", list_profiles},
            {"profile show", "NAME", show_profile},
            {"profile learn", "", learn_from_nodes},
            {"install", "DIR", install}};
}

/// These take any number of operands, and choose their own exit status.
using Runner = int (*)(const Options&, TimeBudget&);
std::map<std::string, Runner> judging_subcommands() {
    return {{"triage", [](const Options& options, TimeBudget&) { return run_triage(options); }},
            {"fleet", run_fleet},
            {"diff", run_diff}};
}

} // namespace

bool is_subcommand(const std::string& word) {
    return judging_subcommands().contains(word) ||
           any(printing_subcommands(), [&](const Subcommand& known) { return split(known.name, " ").front() == word; });
}

int run_subcommand(const Options& options, TimeBudget& budget) {
    const std::map<std::string, Runner> judging = judging_subcommands();
    if (const Runner* run = lookup(judging, options.operands[0])) return (*run)(options, budget);
    const std::vector<Subcommand> subcommands = printing_subcommands();
    const Strings& given = options.operands;
    const auto length = static_cast<std::ptrdiff_t>(given[0] == "profile" && given.size() > 1 ? 2 : 1);
    const std::string name = join({given.begin(), given.begin() + length}, " ");
    const Subcommand* subcommand = first(subcommands, [&](const Subcommand& known) { return known.name == name; });
    if (subcommand == nullptr) {
        Strings names = mapped(subcommands, &Subcommand::name);
        for (const auto& [word, run] : judging) names.push_back(word);
        throw InputError(unknown_name("command", name, names) + " To start a program, put -- before it.");
    }
    const Strings operands(given.begin() + length, given.end());
    if (operands.size() != (subcommand->operand.empty() ? 0U : 1U) ||
        (name != "profile learn" && options.snapshots.size() > (name == "topo" ? 1U : 0U)) ||
        (!options.command.empty() && !is_one_of(name, {"snapshot", "topo"})))
        throw InputError(trim(sformat("usage: ncclpreflight {} {}", name, subcommand->operand)));
    print(STDOUT_FILENO, subcommand->output({.options = options, .operand = join(operands), .budget = budget}));
    return 0;
}

} // namespace preflight
