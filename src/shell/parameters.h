// The values of $NAME and ${NAME...}.
#pragma once

#include "shell/shell.h"

namespace preflight {

/// None if it is unset. `has_default` says that the script gives a value for that case.
Strings values_of(Shell& shell, const std::string& name, bool has_default = false);

struct ParameterValue {
    Strings items;
    bool is_list = false;            ///< by @ or *
    bool is_joined = false;          ///< by *, so that in quotes it is one word
    std::string separator = " ";     ///< where the items become one word
    const Syntax* instead = nullptr; ///< the word to expand in its place, as in ${NAME:-WORD}
};

ParameterValue value_of_parameter(Shell& shell, const Syntax& syntax);

} // namespace preflight
