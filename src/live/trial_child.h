#pragma once

#include "facts/snapshot.h"
#include "job/environment.h"
#include "os/children.h"
#include "os/process.h"

namespace preflight {

template <class Trial>
struct ChildTrial {
    Fact<Trial> trial;
    bool hung = false;   ///< so the child may still hold the hardware
    int left_behind = 0; ///< its id, if it has not ended yet
};

/// What a child delivers.
template <class Trial>
std::string as_answer(Fact<Trial> Trials::*part, const std::type_identity_t<Fact<Trial>>& trial) {
    Facts answer{.trials = Trials{}};
    *answer.trials.*part = trial;
    return write_snapshot(answer);
}

/// Calls `make` in a child that has the job's variables. `part` is where a snapshot keeps such a trial.
/// `patience` is as in ChildTask; without it the timeout is fixed.
template <class Trial, class Make>
ChildTrial<Trial> try_in_child(const Job& job, Fact<Trial> Trials::*part, Make make, Seconds timeout,
                               const std::function<double()>& patience, const std::function<void()>& meanwhile = {}) {
    const auto work = [&] {
        replace_environment(environment_after(job, process_environment()));
        return as_answer(part, attempt(make));
    };
    const ChildResult result = run_children({{.work = work, .patience = patience}}, timeout, meanwhile).front();
    ChildTrial<Trial> child{.hung = result.failure && result.failure->hung(), .left_behind = result.left_behind};
    if (result.delivered) {
        child.trial = read_snapshot(result.output, "a trial").trials.value_or(Trials{}).*part;
        return child;
    }
    const ChildFailure& failure = *result.failure;
    if (failure.in_driver)
        child.trial =
            Trial{.failure = sformat("{} in {} ({})", child.hung ? "hung" : "crashed", failure.step, failure.detail)};
    else
        child.trial = Unknown{sformat("the trial stopped at {}: {}", failure.step, failure.detail)};
    return child;
}

} // namespace preflight
