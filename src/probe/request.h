#pragma once

#include "facts/job.h"

namespace preflight {

/// What the probes are told about the job.
struct ProbeRequest {
    Job job;
    Environment environment; ///< all of it, as the job's program will have it
    std::string program;     ///< a name or path; empty if neither --program nor COMMAND gives one
    bool program_is_python = false;
};

} // namespace preflight
