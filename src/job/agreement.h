// Whether the processes that a job starts will meet, agree on their world, and claim each rank once.
#pragma once

#include "job/launch.h"

namespace preflight {

/// Once the whole of COMMAND has been read. It objects to the first fault, since the others follow from that.
void judge_agreement(Launch& launch);

} // namespace preflight
