#pragma once

#include "shell/shell.h"

namespace preflight {

/// What a command's redirections do.
struct Diversion {
    bool is_diverted = false; ///< its output goes elsewhere
    bool is_unknown = false;  ///< descriptors are copied, so errors may join its output
    std::string file;         ///< whose whole text will be known if the output is
    std::string earlier_text; ///< of that file, to which >> adds
    bool may_fail = false;    ///< a file or a folder may be missing, and then the command is not run
};

/// Expands their words, and notes the files that they write.
Diversion diversion_of(Shell& shell, const Syntax& command);

} // namespace preflight
