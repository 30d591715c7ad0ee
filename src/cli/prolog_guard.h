// A Slurm prolog that exits non-zero drains its node, so there the tool's own troubles must end in status 0.
#pragma once

#include "facts/job.h"

namespace preflight {

/// Whether the words, the environment or the site's file ask for the prolog context, or Slurm says that this is its
/// prolog. It makes sense of a line that does not parse.
bool runs_as_prolog(const Strings& line, const Environment& environment);

/// From now on a crash is logged and exits 0.
void survive_crashes();

} // namespace preflight
