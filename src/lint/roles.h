#pragma once

#include "engine/judge.h"

namespace preflight {

/// One judgement on a job from those on its roles, such as a leader and its workers. The plan is the first's.
Judgement merge_roles(std::vector<Judgement> roles, const Criteria& criteria);

} // namespace preflight
