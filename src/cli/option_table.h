// Every option, once: the parser, --help, the defaults from the environment and the site's file all read this table.
#pragma once

#include "base/text.h"

namespace preflight {

struct OptionSpec {
    std::string name;
    std::string value; ///< what --help calls it; empty for a switch
    std::string help;
    bool repeats = false;
    bool has_default = true; ///< it may come from the environment or the site's file
};

const std::vector<OptionSpec>& option_table();
std::string help_text(std::size_t width);

} // namespace preflight
