// The plan against what NCCL says that it chose.
#pragma once

#include "engine/finding.h"
#include "facts/trials.h"

namespace preflight {

struct Plan;

struct ChoiceDifference {
    Aspect aspect = Aspect::transport;
    std::string text; ///< "the bootstrap interface is eth1, not eth0"
};
using ChoiceDifferences = std::vector<ChoiceDifference>;

/// Leaves out whatever the plan is not sure of.
NcclChoices planned_choices(const Plan& plan);
/// Of those choices that both sides state. Throws Unknown if there is none such.
ChoiceDifferences differences_between(const NcclChoices& planned, const NcclChoices& chosen);
/// `trial` is "a trial on this node", or the like.
Finding finding_for(const ChoiceDifferences& differences, const std::string& trial);

} // namespace preflight
