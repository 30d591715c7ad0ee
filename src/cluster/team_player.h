// One rank's part in the job's real communicators.
#pragma once

#include "cluster/exchange.h"
#include "cluster/messages.h"

namespace preflight {

class TeamPlayer {
public:
    /// `facts` are as they are after the changes of --apply.
    Fact<TeamOffer> offer(const Facts& facts, const Criteria& criteria, const Cure& applied);
    /// Uses only what it has offered, whatever the order says.
    SeatAnswer play(Exchange& exchange, const Order& order, int round, Deadline latest);

private:
    Job job_;
    Fact<AllReduceRequest> request_;
    int start_seconds_ = 0;
    bool stuck_ = false; ///< the child of an earlier round still holds the GPUs
};

} // namespace preflight
