// The exchange through a store that the job's first node serves at the meeting point, for as long as the check lasts.
#pragma once

#include "cluster/exchange.h"
#include "cluster/meeting.h"

namespace preflight {

struct MeetingPlan {
    std::function<Meeting()> find; ///< throws Unknown while it cannot tell, and is then asked again
    Strings own_addresses;         ///< for a first node whose name leads only to loopback on that node itself
    Deadline give_up;              ///< on meeting
    Deadline limit;                ///< of all that follows
};

struct JoinedMeeting {
    std::unique_ptr<Exchange> exchange;
    std::string host;
    Strings addresses; ///< that the host had in the end
};

/// Waits for the meeting to be known, for its host to have an address, and for node 0 to listen there. Throws Unknown.
/// On node 0 it leaves a thread, and the port is free once the process has ended.
JoinedMeeting join_meeting(const MeetingPlan& plan);

} // namespace preflight
