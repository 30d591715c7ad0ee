// The formats that hand advice to a shell or a launcher.
#include "report/formats.h"

namespace preflight {
namespace {

std::string ulimit_command(const std::string& name, std::uint64_t value) {
    const std::map<std::string, char> letters = {
        {"as", 'v'}, {"memlock", 'l'}, {"nofile", 'n'}, {"nproc", 'u'}, {"stack", 's'}};
    const std::uint64_t unit = is_one_of(name, {"as", "memlock", "stack"}) ? 1024 : 1;
    return sformat("ulimit -S -{} {}", letters.at(name),
                   value == unlimited ? "unlimited" : std::to_string(value / unit));
}

/// After --apply the report is of the cured job, and the changes that cured it are the ones to hand on.
Cure changes_in(const Report& report) { return report.applied.empty() ? report.advice.safe_part() : report.applied; }

/// The verdict, each alarm and whatever only the user can do, a line each.
Strings remarks(const Report& report) {
    Strings lines = {sformat("ncclpreflight: {} on {}", report.go ? "GO" : "NO-GO", report.host)};
    for (const Finding& finding : report.findings)
        if (finding.severity != Severity::info) lines.push_back(finding_line(finding));
    Cure withheld;
    for (const std::string& name : report.advice.withheld) {
        if (const std::string* value = lookup(report.advice.set, name))
            withheld.set[name] = *value;
        else
            withheld.unset.push_back(name);
    }
    if (!withheld.empty())
        lines.push_back("Do this for the whole job, not one node: " + join(shell_commands(withheld), "; "));
    return mapped(lines, printable);
}

std::string each_line(const std::string& lead, const Strings& lines) {
    return join(mapped(lines, [&](const std::string& line) { return lead + line + "\n"; }), "");
}

} // namespace

Strings shell_commands(const Cure& cure) {
    Strings commands = mapped(cure.unset, [](const std::string& name) { return "unset " + name; });
    for (const auto& [name, value] : cure.set) commands.push_back(sformat("export {}={}", name, shell_quoted(value)));
    for (const auto& [name, value] : cure.raise) commands.push_back(ulimit_command(name, value));
    return commands;
}

std::string render_sh(const Report& report) {
    return each_line("# ", remarks(report)) + each_line("", shell_commands(changes_in(report))) +
           (report.go ? "" : "false\n");
}

std::string render_dotenv(const Report& report) {
    const Cure changes = changes_in(report);
    std::string text = each_line("# ", remarks(report));
    text += each_line("# This format cannot do it for you: ",
                      shell_commands({.unset = changes.unset, .raise = changes.raise}));
    for (const auto& [name, value] : changes.set) text += sformat("{}={}\n", name, shell_quoted(value));
    return text;
}

std::string render_slurm(const Report& report) {
    const Cure changes = changes_in(report);
    Strings shown = report.verdict() == "pass" ? Strings() : remarks(report);
    if (!changes.empty() && !report.shown_elsewhere)
        shown.push_back(printable("ncclpreflight: " + join(shell_commands({changes.set, changes.unset}), "; ")));
    std::string text = each_line("print ", shown) + each_line("unset ", changes.unset);
    for (const auto& [name, value] : changes.set)
        text += sformat("export {}={}\n", name, value); // Slurm takes it literally
    return text;
}

} // namespace preflight
