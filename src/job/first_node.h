// Before a job is queued its first node has no name, but a script can still point at it.
#pragma once

namespace preflight {

struct Launch;

/// Among the options of a launcher that is told to meet there.
inline constexpr const char* first_node_mark = "meets-on-first-node";

/// Call it while the launchers' options still hold their stand-ins.
void mark_meeting_on_first_node(Launch& launch);

} // namespace preflight
