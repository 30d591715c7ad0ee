// What a file that is given to `lint` holds.
#pragma once

#include "job/launch_line.h"

namespace preflight {

struct JobFile {
    enum class Kind { script, batch_script, manifest, other_program };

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

/// Whether it is worth a report. `text` is all that the user wrote for it.
bool is_gpu_job(const LaunchLine& line, const std::string& text);

} // namespace preflight
