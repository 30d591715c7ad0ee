#pragma once

#include <functional>

#include "shell/unknown.h"

namespace preflight {

using ShellNumber = std::optional<std::int64_t>;

struct ArithmeticVariables {
    std::function<std::string(const std::string& name)> get;
    std::function<bool(const std::string& name, ShellNumber value)> set; ///< false if it is read-only
    std::function<void(const std::string& name)> forget;
};

struct Calculation {
    ShellNumber value;     ///< nothing if a part of it is unknown or wrong
    bool is_wrong = false; ///< bash will report an error

    /// The status of (( )).
    Truth truth() const;
};

/// What is between $(( and )), once it is expanded.
Calculation evaluate_arithmetic(std::string_view text, const ArithmeticVariables& variables);

} // namespace preflight
