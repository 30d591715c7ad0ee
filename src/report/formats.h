#pragma once

#include "engine/judge.h"

namespace preflight {

struct Style {
    std::size_t width = 100;
    bool colour = false;
    bool verbose = false;
    bool brief_pass = false; ///< a pass is one line
};

Strings format_names();
/// Whether the format hands the advice to a shell or a launcher.
bool exports_advice(const std::string& format);
std::string render(const Report& report, const std::string& format, const Style& style);

std::string render_text(const Report& report, const Style& style);
std::string render_json(const Report& report);
std::string render_brief(const Report& report);
std::string render_sh(const Report& report);
std::string render_dotenv(const Report& report);
std::string render_slurm(const Report& report);
std::string render_prometheus(const Report& report);

/// For the formats that give each finding one line.
std::string finding_line(const Finding& finding);
/// Commands that a user could type to make these changes, one for each.
Strings shell_commands(const Cure& cure);

} // namespace preflight
