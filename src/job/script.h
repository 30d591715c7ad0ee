// Follows a shell script to its launch.
#pragma once

#include "job/launch.h"

namespace preflight {

/// How a shell was started.
struct ShellStart {
    std::string program; ///< bash, sh or dash; empty if nothing says
    Strings options;     ///< as `set` takes them
};

/// The remaining words are its arguments. `launch` becomes the command of the script that looks most like the job.
/// Without `start`, the script's first line chooses the shell.
void follow_script(Launch& launch, const std::string& path, const std::optional<ShellStart>& start = std::nullopt);
/// The same for `bash -c`.
void follow_shell_line(Launch& launch, const std::string& text, const ShellStart& start);

} // namespace preflight
