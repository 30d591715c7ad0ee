// Where the job's nodes meet when no launcher carries the exchange, and which of them this one is.
#pragma once

#include "engine/judge.h"

namespace preflight {

/// If it is set, node 0 takes only callers that have the same value.
inline constexpr const char* token_variable = "NCCLPREFLIGHT_CLUSTER_TOKEN";
inline constexpr std::size_t longest_pass = 2048;

struct Meeting {
    std::string host;
    int port = 0;
    int rank = 0;
    int size = 1;
    std::string pass;             ///< what each member shows
    std::vector<Address> members; ///< empty if nothing lists them
};

/// Whether NVSentinel has put this container into a gang's pod.
bool is_in_gang(const Environment& environment);
/// Unknown until the gang's files are whole. It may block.
Meeting read_gang(const Environment& environment);
/// From the texts of those files, by their names.
Meeting meeting_of_gang(const std::map<std::string, std::string>& files, const std::string& pod);

/// By COMMAND's line or the variables. Unknown says what they lack.
Meeting named_meeting(const PlannedNode& node, const Environment& environment);

} // namespace preflight
