// Its pods have no numbers and no names that can be foreseen.
#include "workloads/kinds/kinds.h"

namespace preflight {

void read_deployment(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    Pod pod{.name = sformat("{}-{}", workload.name, unknown_part)};
    const int replicas = std::max(1, count_in(spec["replicas"]).value_or(1)); // something will scale it up
    workload.roles = {{.pod_template = spec["template"], .count = replicas, .pod_at = [pod](int) { return pod; }}};
    workload.bond = replicas > 1 ? Workload::Bond::whole : Workload::Bond::part;
    workload.count_origin = field_text(spec, "replicas", 1);
    const std::string fix = "use a LeaderWorkerSet or a StatefulSet, since a Deployment's replicas are copies";
    workload.fixes = {.counts = fix, .address = fix, .numbers = fix};
}

} // namespace preflight
