#pragma once

#include <set>

#include "cluster/differences.h"
#include "compare/pairing.h"

namespace preflight {

inline Precondition job_was_tried() {
    return unless([](const Input& in) { return !in.cluster->all_reduce; }, "it needs --live and --cluster");
}

/// A trial that some of the job's GPUs had no part in cannot pass.
inline const JobTrial& job_trial(const Input& in) {
    const JobTrial& trial = **in.cluster->all_reduce;
    if (!trial.left_out.empty()) in.doubt = Unknown{"not all of the job's GPUs took part: " + trial.left_out};
    doubt_if_blind(in);
    return trial;
}

/// "over 16 GPUs on 2 nodes"
inline std::string extent_of(const TeamTrial& team) {
    return sformat("over {} on {}", counted(team.gpus, "GPU"), counted(team.hosts.size(), "node"));
}

/// A line for each of these teams that holds one of the hosts.
inline Strings team_evidence(const std::vector<TeamTrial>& teams, const Strings& hosts) {
    const std::set<std::string> named(hosts.begin(), hosts.end());
    Strings lines;
    for (const TeamTrial& team : teams) {
        if (lines.size() == most_evidence) break;
        if (!any(team.hosts, [&](const std::string& host) { return named.contains(host); })) continue;
        const bool works = team.result == TeamResult::works;
        lines.push_back(sformat("{}{}: {}", join(team.hosts, " with "), team.hosts.size() == 1 ? " alone" : "",
                                works ? sformat("busbw {:.2f} GB/s", team.bandwidth().bus) : team.trouble));
    }
    return lines;
}

} // namespace preflight
