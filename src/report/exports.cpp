// The formats that hand advice to a shell or a launcher.
#include "report/formats.h"
#include "report/waived.h"

namespace preflight {
namespace {

std::string ulimit_command(Resource resource, std::uint64_t value) {
    const auto command = [&](char letter, std::uint64_t unit) {
        return sformat("ulimit -S -{} {}", letter, value == unlimited ? "unlimited" : std::to_string(value / unit));
    };
    switch (resource) {
    case Resource::address_space: return command('v', 1024);
    case Resource::memlock: return command('l', 1024);
    case Resource::stack: return command('s', 1024);
    case Resource::open_files: return command('n', 1);
    case Resource::processes: break;
    }
    return command('u', 1) + " 2>/dev/null || " + command('p', 1); // dash has its own letter for this one
}

/// The verdict, each alarm and whatever only the user can do, a line each.
Strings remarks(const Report& report) {
    if (report.shown_elsewhere) return {};
    Strings lines = {sformat("ncclpreflight: {} on {}", decision_text(report), report.where())};
    append(lines, alarm_lines(report));
    append(lines, mapped(report.waived, waived_line));
    if (const Changes withheld = report.advice.withheld(); !withheld.empty()) {
        const bool only_reports = report.advice.withholding == Withholding::report_only;
        lines.push_back(
            (only_reports ? "Recommended, and not changed: " : "Do this for the whole job, not one node: ") +
            join(shell_commands(combined(withheld)), "; "));
    }
    append(lines, report.not_applied);
    return mapped(lines, printable);
}

Strings reasons(const Report& report) {
    if (report.shown_elsewhere) return {};
    return mapped(report.exports(),
                  [](const Change& change) { return printable("ncclpreflight: " + change_line(change)); });
}

std::string each_line(const std::string& lead, const Strings& lines) {
    return join(mapped(lines, [&](const std::string& line) { return lead + line + "\n"; }), "");
}

} // namespace

Strings shell_commands(const Cure& cure) {
    Strings commands = mapped(cure.unset, [](const std::string& name) { return "unset " + name; });
    for (const auto& [name, value] : cure.set) commands.push_back(sformat("export {}={}", name, shell_quoted(value)));
    for (const auto& [resource, value] : cure.raise) commands.push_back(ulimit_command(resource, value));
    return commands;
}

std::string render_sh(const Report& report) {
    return each_line("# ", remarks(report)) + each_line("# ", reasons(report)) +
           each_line("", shell_commands(combined(report.exports()))) + (report.go() ? "" : "false\n");
}

std::string render_dotenv(const Report& report) {
    const Cure changes = combined(report.exports());
    std::string text = each_line("# ", remarks(report)) + each_line("# ", reasons(report));
    text += each_line("# This format cannot do it for you: ",
                      shell_commands({.unset = changes.unset, .raise = changes.raise}));
    for (const auto& [name, value] : changes.set) text += sformat("{}={}\n", name, shell_quoted(value));
    return text;
}

std::string render_slurm(const Report& report) {
    const Cure changes = combined(report.exports());
    std::string text = report.is_plain_go() ? "" : each_line("print ", remarks(report));
    text += each_line("print ", reasons(report)) + each_line("unset ", changes.unset);
    for (const auto& [name, value] : changes.set)
        text += sformat("export {}={}\n", name, value); // Slurm takes it literally
    return text;
}

} // namespace preflight
