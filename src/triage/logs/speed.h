// Whether the speed in the logs is normal for the job that they show, and what in them explains a slow one.
#pragma once

#include "triage/job_state.h"
#include "triage/logs/record.h"

namespace preflight::triage {

/// Nothing if the logs hold neither an all-reduce of nccl-tests that can be judged, nor a cause.
std::optional<SpeedVerdict> judge_speed(const Choices& choices, const Setup& setup, bool several_nodes);

} // namespace preflight::triage
