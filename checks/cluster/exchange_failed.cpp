#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_exchange_failed {

Outcome run(const Input& in) {
    if (in.cluster->exchange_error.empty()) return passed();
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::exchange)},
        .message = sformat("The exchange with the other ranks failed: {}.", in.cluster->exchange_error),
        .fix = "read the other ranks' output, and raise --cluster-timeout if one was only slow to start; under srun, "
               "use --mpi=pmix and have libpmix installed"};
}

const Registration registration({
    .id = "cluster.exchange-failed",
    .summary = "The other ranks could not be met",
    .explanation = "The launcher's PMIx or store failed, the first node did not answer at the meeting point, or "
                   "NVSentinel's gang never became whole. This rank knows nothing of the others.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .applies = {ranks_exchanged()},
    .run = run,
});

} // namespace preflight::cluster_exchange_failed
