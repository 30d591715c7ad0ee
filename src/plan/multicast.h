// Whether NCCL will use NVLS, and the NVSwitches' multicast slots that it will take.
#pragma once

#include "plan/bounds.h"
#include "plan/communicators.h"

namespace preflight {

struct Plan;

enum class NvlsObstacle {
    turned_off,
    too_few_gpus,
    old_gpus,
    no_switch,
    off_switch,
    split_node,
    old_cuda_build,
    no_multicast
};

struct SlotDemand {
    std::int64_t communicators = 0; ///< that take any
    Bounds slots;
};

struct NvlsPlan {
    std::optional<NvlsObstacle> obstacle;

    bool is_on() const { return !obstacle; }
};

NvlsPlan plan_nvls(const Plan& plan);
/// On any sound node that has multicast switches.
NvlsPlan plan_nvls_for_any_node(const Plan& plan);

/// "there is no NVSwitch"
std::string describe(NvlsObstacle obstacle, const Plan& plan);

/// Whether each of these communicators has NVLS.
bool has_nvls(const CommunicatorGroup& group, const Plan& plan);
/// A communicator takes one slot at first, and on most releases a second at its first NVLS collective.
SlotDemand slot_demand(const std::vector<CommunicatorGroup>& groups, const Plan& plan);
/// The same, with room in the upper bound for the further groups that the job's framework may use.
SlotDemand slot_demand(const Job& job, const std::vector<CommunicatorGroup>& groups, const Plan& plan);

} // namespace preflight
