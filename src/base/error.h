#pragma once

#include <stdexcept>

namespace preflight {

/// Bad usage, or a bad profile, rule or input file: exit status 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

inline constexpr int bad_input_status = 2;

} // namespace preflight
