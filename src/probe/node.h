#pragma once

#include <functional>

#include "facts/facts.h"
#include "os/deadline.h"

namespace preflight {

struct NodeQuestion {
    Job job;             ///< as the options give it
    Strings command;     ///< may be empty
    std::string program; ///< --program
    ProbeSet probes = ProbeSet::all();
    /// The answer may drain the node. A driver that hangs then gets a second try, and a user's MPS daemon is bypassed.
    bool is_for_node = false;
    const Facts* earlier = nullptr;  ///< another rank's, to take the hardware from
    std::function<void()> meanwhile; ///< other work, to be done while children run; it may be called again
};

/// Looks at this machine. It creates no CUDA context, allocates no GPU memory and changes nothing.
Facts probe_node(const NodeQuestion& question, TimeBudget& budget);

/// The most time that `probe_node` can take, with slow drivers and a second try.
Seconds longest_probing(Seconds timeout);

/// The part that is the same for every rank of the node.
Facts hardware_of(const Facts& facts);

} // namespace preflight
