// What one real communicator over the job found, and the smaller ones that were made to explain it.
#pragma once

#include <map>

#include "compare/choices.h"

namespace preflight {

/// A later one tells more of the fault than an earlier one.
enum class TeamResult { works, untried, hung, failed, wrong_values };

/// One communicator over the ranks of some nodes.
struct TeamTrial {
    Strings hosts;
    int gpus = 0;
    std::uint64_t bytes = 0;
    std::uint64_t nanoseconds = 0;   ///< for one all-reduce, as the mean of the processes; 0 unless it works
    std::uint64_t nccl_estimate = 0; ///< of the same; 0 if it gave none
    TeamResult result = TeamResult::works;
    std::string trouble;    ///< in the words of the rank that knows most
    Strings troubled_hosts; ///< those that met an error or a wrong value, and did not just wait

    Bandwidth bandwidth() const { return bandwidth_of(bytes, nanoseconds, gpus); }
    bool is_broken() const { return result != TeamResult::works && result != TeamResult::untried; }
};

struct JobTrial {
    TeamTrial whole;
    double expected = 0;          ///< the modelled busbw, in GB/s; 0 if there is none
    double floor = 0;             ///< below which the job is slow
    std::string left_out;         ///< which of the job's GPUs took no part, and why
    std::vector<TeamTrial> pairs; ///< of all rounds
    std::vector<TeamTrial> alone; ///< each node by itself, in a job of two
    int rounds = 0;
    bool out_of_time = false;                                   ///< for a round that was needed
    std::map<std::string, Fact<ChoiceDifferences>> differences; ///< by host
};

} // namespace preflight
