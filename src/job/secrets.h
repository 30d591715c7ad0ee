// Snapshots and reports get posted in bug reports.
#pragma once

#include "facts/facts.h"
#include "nccl/secret_text.h"

namespace preflight {

/// Slurm's --export list without its assignments.
std::string exported_names(const std::string& list);

/// Keeps the value only of a variable that has a known reader, or whose name is a slip for such a one. A reader is
/// known from the table of variables, from the job's own libraries, or from `also_read`.
void withhold_secrets(Facts& facts, const Strings& also_read);

} // namespace preflight
