// Splits a command line into options and operands. It keeps Boost's heavy headers in one small source.
#pragma once

#include "base/text.h"

namespace preflight {

enum class Takes { nothing, one_value, one_value_each_time, many_values };

struct OptionSyntax {
    std::string name;
    Takes takes = Takes::one_value;
};

struct TypedOption {
    std::string name; ///< empty for an operand
    Strings values;
};

/// Throws InputError.
std::vector<TypedOption> split_command_line(const Strings& line, const std::vector<OptionSyntax>& known);

} // namespace preflight
