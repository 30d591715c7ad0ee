// The command line as text, with the defaults from the environment and the site's file filled in.
#pragma once

#include "facts/job.h"

namespace preflight {

struct GivenOption {
    Strings values;     ///< "true" or "false" for a switch
    std::string source; ///< how a message should name it: --nnodes, NCCLPREFLIGHT_NNODES or a file and line
};

struct Arguments {
    Strings operands;
    Strings command;
    std::map<std::string, GivenOption> options;
};

inline constexpr const char* site_file = "/etc/ncclpreflight.toml";

/// All three throw InputError.
Arguments parse_arguments(const Strings& line);
void add_environment_defaults(Arguments& arguments, const Environment& environment);
void add_site_defaults(Arguments& arguments, const std::string& toml, const std::string& source);

} // namespace preflight
