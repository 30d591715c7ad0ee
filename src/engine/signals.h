// The named values that a rule's conditions can test.
#pragma once

#include "engine/check.h"

namespace preflight {

struct Signal {
    std::string name;
    std::string meaning;
    std::string (*read)(const Input&); ///< "" is false; may throw Unknown
    bool same_on_every_node = true;    ///< of a job on like nodes
};

const std::vector<Signal>& all_signals();
const Signal* find_signal(const std::string& name);

} // namespace preflight
