#pragma once

#include "job/launch.h"

namespace preflight {

/// What the probes are told about the job.
struct ProbeRequest {
    Job job;
    Environment environment; ///< all of it, as the job's program will have it
    std::string program;     ///< a name or path; empty if neither --program nor COMMAND gives one
    bool program_is_python = false;
    std::string folder; ///< the job's working one, if it is not ours
    std::vector<LimitChange> limits;
    bool is_for_node = false; ///< as in NodeQuestion
};

} // namespace preflight
