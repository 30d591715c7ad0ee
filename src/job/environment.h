// Which variables the job's ranks get.
#pragma once

#include "job/shape.h"

namespace preflight {

/// What becomes of an environment on its way through COMMAND.
Environment environment_after(const Job& job, Environment environment);
inline Environment job_environment(const Facts& facts) { return environment_after(facts.job, facts.environment); }

/// The job as the options give it, with as much of what COMMAND says as facts may hold.
Job with_command_of(Job job, const Job& command);

/// Whether COMMAND may start ranks on other nodes, where this tool does not run.
bool starts_remote_ranks(const Job& job, const Shape& shape);
/// Whether those ranks get the variable as it is set here.
bool reaches_remote_ranks(const Facts& facts, const std::string& name);
/// What the launchers change by the node's hardware, which only the probes can show.
void add_choices_by_hardware(Facts& facts);
/// Whether COMMAND hands the job to other nodes from one that has no GPU.
bool is_login_node(const Facts& facts);

} // namespace preflight
