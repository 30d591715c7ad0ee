// Rules out the errors that have no part in the job's failure.
#pragma once

#include "triage/logs/suspects.h"

namespace preflight::triage {

/// A kernel's log reaches back further than the job, and a site's syslog has the lines of every node.
void rule_out_strangers(std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks);
/// A program may print an exception that it has caught, and NCCL may warn and then find another way.
/// This also marks the warnings after which the job printed next to nothing.
void rule_out_survived(std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks);

} // namespace preflight::triage
