#pragma once

#include "facts/facts.h"
#include "job/launch_line.h"
#include "os/deadline.h"

namespace preflight {

/// For a node other than this one.
void give_launch(Facts& facts, const LaunchLine& line);
/// Puts COMMAND in the place of the snapshot's own launch. Its files are read on this machine.
void try_command_on(Facts& facts, const Strings& command, TimeBudget& budget);

} // namespace preflight
