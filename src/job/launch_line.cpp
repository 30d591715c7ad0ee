#include "job/launch_line.h"

#include "job/launcher.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

/// Whether a line that was not run may have put another Python in its place.
bool is_python_in_doubt(const Launch& launch) {
    if (!is_known(launch.program)) return true;
    if (has_text(launch.program, "/") || is_known(launch.text_of("PATH"))) return false;
    return all(Strings{launch.program, "python"},
               [&](const std::string& name) { return launch.find_executable(name).empty(); });
}

/// A file that NCCL will read may be one that the script makes first.
void forget_files_to_come(Launch& launch) {
    for (auto& [name, variable] : launch.variables) {
        if (!name.starts_with("NCCL_") || !name.ends_with("_FILE") || has_text(name, "DUMP") ||
            has_text(name, "DEBUG") || variable.items.empty())
            continue;
        const std::string& path = variable.items.front();
        const bool may_come = launch.files_may_change && launch.kind_of(path) == FileKind::missing;
        if (!may_come && !launch.is_written_by_script(path)) continue;
        variable.items = {unknown_part};
        if (variable.place.empty()) variable.place = launch.place;
    }
}

/// Of a list of folders, those that are known.
std::string known_entries(const std::string& list) { return join(filtered(split(list, ":"), is_known), ":"); }

void record_variable(const std::string& name, const JobVariable& variable, Job& job) {
    Reading& reading = *job.reading;
    const bool is_recorded = is_recorded_variable(name);
    const bool is_passed = variable.exported != Exported::no && !variable.items.empty();
    const bool is_computed = is_passed && !is_known(variable.items.front());
    if (is_recorded && reading.doubts.variables && !variable.doubtful && !is_computed)
        reading.doubts.settled.push_back(name);
    if (variable.place.empty()) return;
    if (is_recorded && is_computed) {
        reading.doubts.computed.push_back(name);
        if (variable_named(name).reader != Reader::launcher)
            reading.not_run.push_back({variable.place, "the value of " + name});
    }
    if (!is_passed || (is_computed && !name.ends_with("PATH"))) {
        job.command_unsets.push_back(name);
        return;
    }
    job.command_variables[name] = is_computed ? known_entries(variable.items.front()) : variable.items.front();
    if (is_recorded && variable.place != the_command) reading.places[name] = variable.place;
}

} // namespace

LaunchLine read_launch_line(const Strings& command, const Environment& environment, const Surroundings& surroundings) {
    Launch launch{.surroundings = &surroundings, .folder = surroundings.folder, .words = command};
    for (const auto& [name, value] : environment) launch.variables[name].items = {value};
    launch.reading.has_command = !command.empty();
    follow(launch);
    forget_files_to_come(launch);
    launch.reading.doubts.python = is_python_in_doubt(launch);

    LaunchLine line{.job = {.launch = launch.stages,
                            .command_clears_environment = launch.cleared,
                            .forwarded_variables = launch.forwarded,
                            .reading = launch.reading},
                    .program = is_known(launch.program) ? launch.program : base_name(launch.program),
                    .program_is_python = launch.program_is_python,
                    .limits = launch.limits,
                    .rewritten_line = launch.rewritten_line};
    if (launch.folder != surroundings.folder && is_known(launch.folder)) line.folder = launch.folder;
    for (const auto& [name, variable] : launch.variables) record_variable(name, variable, line.job);
    return line;
}

} // namespace preflight
