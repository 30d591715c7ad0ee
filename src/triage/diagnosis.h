// From the state of each rank to the cause.
#pragma once

#include "triage/input/files.h"
#include "triage/job_state.h"

namespace preflight::triage {

struct Diagnosis {
    JobState job;
    std::optional<Lead> cause;
    std::vector<int> waiting;
    std::vector<int> silent;
    Strings next_run; ///< NAME=value, when the cause is not settled
    Strings read;     ///< logs and dumps
    std::uint64_t lines = 0;
    std::vector<Unread> unread;

    std::vector<Unread> unread_logs() const;
    /// Nothing that was read shows a failure, but a log was not read.
    bool is_unsure() const { return !cause && !unread_logs().empty(); }
};

Diagnosis diagnose(JobState job);

} // namespace preflight::triage
