// What a file that is given to `lint` holds.
#pragma once

#include "job/launch_line.h"

namespace preflight {

struct JobFile {
    enum class Kind { script, batch_script, manifest, compose, other_program };

    std::string path; ///< absolute
    std::string text;
    Kind kind = Kind::script;
};

/// Why a file cannot be judged, if one line shows it.
struct BadLine {
    std::size_t line = 0;
    std::string cause;
};

/// By its name, or else by its first lines. Throws InputError if it is no text or too large, and BadLine for a
/// template.
JobFile identify_job_file(std::string path, std::string text);

/// The command by which a user would start the script.
Strings command_for(const JobFile& script);

/// For each service of a compose file that may be a job, the command that starts it. `files` may hold its override.
/// Throws BadLine.
std::vector<Strings> commands_for_services(const JobFile& compose, const std::vector<JobFile>& files);
/// Whether the service has GPUs or a launcher.
bool is_gpu_service(const LaunchLine& line);

/// Whether it is worth a report. `text` is all that the user wrote for it.
bool is_gpu_job(const LaunchLine& line, const std::string& text);

} // namespace preflight
