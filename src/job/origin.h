#pragma once

#include "base/text.h"

namespace preflight {

/// Where a value of the job came from.
struct Origin {
    enum class Kind {
        flag,    ///< one of our own options
        command, ///< a launcher's option or an assignment in COMMAND
        environment,
        scheduler, ///< a variable that Slurm sets
        file,
        launcher_default,
    };

    Kind kind = Kind::environment;
    std::string name; ///< of the option or variable
    std::string text; ///< for people: the option or variable with its value, or the file and line
};

/// A value as it was given.
struct GivenValue {
    std::string value;
    Origin origin;
};

} // namespace preflight
