// Trials that use the hardware. Each may block or crash, so `run_trials` makes each in a child.
#pragma once

#include <functional>

#include "engine/criteria.h"
#include "live/trial_plan.h"
#include "os/children.h"

namespace preflight {

struct TrialOptions {
    Seconds timeout{}; ///< for each trial
    Deadline last_cure_starts = Deadline::max();
    std::function<void(const std::string& trial)> announce;
};

/// The most time that `run_trials` can take, with every cause of a slow start.
Seconds longest_trials(Seconds timeout);

/// Those of the selected checks, one after another. All have ended when it returns.
Trials run_trials(const Facts& facts, const Criteria& criteria, const TrialOptions& options);

MulticastTrial try_multicast(const MulticastRequest& request);
RdmaTrial try_rdma(const std::vector<PortRequest>& requests);

} // namespace preflight
