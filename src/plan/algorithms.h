// The algorithms that each collective can run on, by NCCL_ALGO, NCCL_PROTO and the hardware.
#pragma once

#include <map>

#include "base/fact.h"
#include "facts/job.h"
#include "plan/communicators.h"
#include "plan/release.h"

namespace preflight {

struct Plan;

struct ChoiceList {
    Strings unknown_words;
    std::map<std::string, Strings> allowed; ///< for each collective
};

/// Reads "list" or "list;collective:list", where a list is words with commas and may start with ^.
ChoiceList read_choice_list(const std::string& value, const Strings& choices, const ReleaseBehaviour& behaviour);

/// By collective.
using Algorithms = std::map<std::string, Strings>;

/// What NCCL may choose from in such a communicator, by its variables and by what the hardware can run. What is not
/// known is taken to be there, and `doubt` says so.
Algorithms plan_algorithms(const CommunicatorGroup& group, const Plan& plan, std::optional<Unknown>* doubt = nullptr);

/// Whether the job is sure to run one of these collectives, on more than one rank.
bool surely_runs_one_of(const Strings& collectives, const Job& job, const Plan& plan);

} // namespace preflight
