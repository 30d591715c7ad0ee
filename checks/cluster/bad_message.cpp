#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_bad_message {

Outcome run(const Input& in) {
    if (in.cluster == nullptr) return without_cluster();
    if (!in.cluster->exchanged) return not_applicable("these are snapshots");
    if (in.cluster->garbled.empty()) return passed();
    const Strings ranks =
        mapped(in.cluster->garbled, [](const auto& entry) { return sformat("rank {}", entry.first); });
    return Finding{.severity = Severity::fail,
                   .message =
                       sformat("The message of {} cannot be read, so the job could not be checked.", prose_list(ranks)),
                   .evidence = {in.cluster->garbled.begin()->second},
                   .fix = "run the same release of ncclpreflight on every node",
                   .nodes = ranks};
}

const Registration registration({
    .id = "cluster.bad-message",
    .summary = "A rank sent rubbish, or more than the limit",
    .explanation = "Its node could not be compared. It may run another release of ncclpreflight, or another program "
                   "may be using the same keys.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::cluster_bad_message
