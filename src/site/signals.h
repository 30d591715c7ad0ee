// The named values that a rule's conditions can test.
#pragma once

#include "engine/check.h"

namespace preflight {

struct Signal {
    std::string name;
    std::string meaning;
    std::string (*read)(const Input&); ///< "" is false and "yes" is true; may throw Unknown
    ProbeSet needs = need::variables;  ///< beyond the facts that `read` itself throws for
    Strings values;                    ///< if it has only a few
};

const std::vector<Signal>& all_signals();
const Signal* find_signal(const std::string& name);

} // namespace preflight
