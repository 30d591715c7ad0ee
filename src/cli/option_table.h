// Every option, once. The command line, the environment, the site's file and --help all go by this table.
#pragma once

#include "cli/command_line.h"
#include "cli/options.h"

namespace preflight {

struct Option {
    std::string name;
    std::string value_name; ///< in the help
    std::string help;
    Takes takes = Takes::one_value;
    /// Checks the values, throwing InputError, and stores them.
    std::function<void(Options&, const Strings& values)> store;
    bool has_default = true; ///< it may come from the environment or the site's file

    bool repeats() const { return takes == Takes::one_value_each_time || takes == Takes::many_values; }
};

const std::vector<Option>& option_table();
/// Null if there is none.
const Option* option_named(const std::string& name);

} // namespace preflight
