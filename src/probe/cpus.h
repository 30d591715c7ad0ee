#pragma once

#include "facts/node.h"

namespace preflight {

/// The CPUs that this process may run on, and the state of NUMA.
Cpus read_cpus();

} // namespace preflight
