#pragma once

#include "engine/check.h"
#include "engine/trial_plan.h"

namespace preflight {

inline Outcome without_live() { return {Status::disabled, "it needs --live"}; }

} // namespace preflight
