// Whether the processes that a job starts will meet, agree on their world, and claim each rank once.
#pragma once

#include "job/launch.h"

namespace preflight {

/// Once the whole of COMMAND has been read. It objects to the first fault, since the others follow from that.
void judge_agreement(Launch& launch);

/// The pods of a workload, each of which runs its own command.
struct PodGroup {
    std::string title; ///< as in "the Job"
    int count = 1;
    std::string count_origin;
    std::vector<Participant> members; ///< some of them, with the first and the last
    bool are_all_read = true;         ///< otherwise some may take no part
    bool may_be_copies = false;       ///< so pods that are told to work alone are meant to
    bool has_company = false;         ///< more may come from elsewhere
    bool is_count_sure = true;
    std::string count_fix;
    std::string address_fix;
    std::string number_fix;
};

/// `launch` is that of the first member.
std::optional<Objection> fault_among_pods(const Launch& launch, const PodGroup& pods);

} // namespace preflight
