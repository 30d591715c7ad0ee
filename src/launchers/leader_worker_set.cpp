// Each pod of a LeaderWorkerSet is told the size of its group and its place in it.
#include "job/launcher_traits.h"

namespace preflight::launcher_leader_worker_set {

Claim inherited_claim(const Job& /*job*/, const Environment& environment) {
    return {.nodes = count_in_variable(environment, "LWS_GROUP_SIZE"),
            .node_rank = count_in_variable(environment, "LWS_WORKER_INDEX")};
}

const TraitsEntry traits(LauncherTraits{.is_scheduler = true, .inherited_claim = inherited_claim});

} // namespace preflight::launcher_leader_worker_set
