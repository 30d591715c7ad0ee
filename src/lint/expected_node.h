// The node on which a job will run, as far as that is known before the job is queued.
#pragma once

#include "engine/profile.h"
#include "shell/surroundings.h"

namespace preflight {

struct ExpectedNode {
    Facts facts; ///< with their `foresight`, and with no job
    Profile profile;
    NodeSize size;
};

/// Without its own job, and without what held only at that moment.
ExpectedNode node_like_snapshot(Facts snapshot, Profile profile, NodeSize size);
/// Only what every such machine has: its GPUs. Interfaces, limits, the driver and the libraries are unknown.
ExpectedNode node_like_profile(Profile profile);
/// Nothing is known. The profile only gives thresholds and severities.
ExpectedNode any_node(Profile profile);

/// Once the facts have their job. Whatever the node, it has the GPUs that the job is granted.
void assume_granted_gpus(Facts& facts);

} // namespace preflight
