#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_name_unresolved {

Outcome run(const Input& in) {
    doubt_if_blind(in);
    if (in.cluster->names.empty()) return not_applicable("no name was looked up on another node");
    std::map<std::string, bool> resolves_anywhere;
    for (const NameTrial& trial : in.cluster->names) resolves_anywhere[trial.name] |= trial.resolves;
    Strings nodes;
    Strings evidence;
    for (const NameTrial& trial : in.cluster->names) {
        if (trial.resolves) continue;
        nodes.push_back(resolves_anywhere[trial.name] ? trial.from : trial.name);
        if (evidence.size() < most_evidence)
            evidence.push_back(sformat("{} does not resolve on {}", trial.name, trial.from));
    }
    if (nodes.empty()) return passed();
    return Finding{.severity = any(in.cluster->names, &NameTrial::resolves) ? Severity::warn : Severity::info,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::host_name)},
                   .message =
                       "A node's name does not resolve on another node, or only to loopback. If a launcher hands that "
                       "name round, the job will hang.",
                   .evidence = evidence,
                   .fix = "add the name to DNS or every /etc/hosts; in Kubernetes, use a headless Service with "
                          "publishNotReadyAddresses: true",
                   .nodes = nodes};
}

const Registration registration({
    .id = "cluster.name-unresolved",
    .summary = "A node's name does not resolve on the other nodes",
    .explanation = "NCCL uses addresses, but torchrun's c10d back end and Gloo hand names round. If no node's name "
                   "resolves anywhere, that is taken for the site's way, and is only a note.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .run = run,
});

} // namespace preflight::cluster_name_unresolved
