#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_variables {

Outcome run(const Input& in) {
    if (in.cluster == nullptr) return without_cluster();
    std::vector<Finding> findings;
    for (const auto& [name, groups] : in.cluster->variables) {
        if (groups.size() < 2) continue;
        const bool fatal =
            is_one_of(name, {"NCCL_NVLS_ENABLE", "NCCL_ALGO", "NCCL_PROTO", "NCCL_BUFFSIZE", "NCCL_IB_DISABLE",
                             "NCCL_IB_QPS_PER_CONNECTION", "NCCL_COMM_ID", "NCCL_RUNTIME_CONNECT"});
        findings.push_back(
            describe_difference(groups, {name, name, fatal ? Severity::fail : Severity::warn, Owner::job,
                                         fatal ? "The ranks will hang or fail." : "The ranks may hang.",
                                         "give it one value on every node, and look for it in each node's nccl.conf"}));
    }
    return findings;
}

const Registration registration({
    .id = "cluster.different-variables",
    .summary = "The nodes differ in a variable on which all ranks must agree",
    .explanation = "Ranks that choose different algorithms, protocols or networks wait for each other for ever. "
                   "Values are compared as NCCL reads them, whether they come from the environment or from "
                   "nccl.conf.",
    .scope = Scope::node,
    .run = run,
});

} // namespace preflight::cluster_different_variables
