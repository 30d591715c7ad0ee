#include "workloads/kinds/kinds.h"

namespace preflight {

void read_pod(const Yaml& object, Workload& workload) {
    Pod pod{.name = workload.name};
    workload.roles = {{.pod_template = object, .pod_at = [pod](int) { return pod; }}};
    workload.bond = Workload::Bond::part;
    workload.fixes = {.counts = "start the other pods too, or use an Indexed Job with one pod for each node",
                      .address = "give every pod the name of a headless Service that selects the first"};
}

} // namespace preflight
