#include "engine/check.h"

namespace preflight::topology_fabric_split {

Outcome run(const Input& in) {
    std::map<std::string, Strings> cliques;
    Strings limited;
    for (const JobGpu& gpu : in.plan.gpus->used) {
        const Fabric& fabric = *gpu.nvml().fabric;
        if (fabric.state == FabricState::completed)
            cliques[sformat("clique {} of cluster {}", fabric.clique, fabric.cluster.empty() ? "0" : fabric.cluster)]
                .push_back(gpu.label());
        if (fabric.health == FabricHealth::limited) limited.push_back(gpu.label());
    }
    if (cliques.empty()) return not_applicable("the GPUs are on no fabric");
    const char* fix = "check the NVLink partitions and the switch trays";
    if (cliques.size() > 1)
        return Finding{
            .severity = Severity::warn,
            .owner = Owner::node,
            .subjects = {Subject::of(Aspect::fabric)},
            .message = "This node's GPUs are in different NVLink cliques, so some traffic cannot use NVLink.",
            .evidence =
                mapped(cliques, [](const auto& clique) { return prose_list(clique.second) + ": " + clique.first; }),
            .fix = fix};
    if (limited.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::fabric)},
                   .message =
                       sformat("The NVLink fabric reports limited capacity for {}, so collectives will be slower.",
                               prose_list(limited)),
                   .fix = fix};
}

const Registration registration({
    .id = "topology.fabric-split",
    .summary = "The GPUs are in different NVLink cliques, or the fabric has lost capacity",
    .explanation = "NCCL uses NVLink between nodes only within one clique of one cluster. All of a node's GPUs "
                   "should report the same.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"topology.fabric-not-ready"},
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::topology_fabric_split
