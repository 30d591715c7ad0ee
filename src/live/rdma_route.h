// The address vector that NCCL would give a queue pair.
#pragma once

#include <infiniband/verbs.h>

#include "live/trial_plan.h"

namespace preflight {

/// What the other end needs in order to connect.
struct RdmaAddress {
    Address gid;
    int lid = 0;
    int queue_pair = 0;
    int mtu = 0; ///< as verbs numbers it
};

/// The LID by which other InfiniBand subnets reach this GID; 0 if it has none.
int floating_lid(const Address& gid);

ibv_ah_attr route_to(const RdmaAddress& peer, const Address& own_gid, const PortRequest& port,
                     const ibv_port_attr& link);

} // namespace preflight
