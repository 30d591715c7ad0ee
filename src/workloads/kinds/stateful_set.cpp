#include "workloads/kinds/kinds.h"
#include "workloads/pod_names.h"

namespace preflight {

void read_stateful_set(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    const int start = count_in(spec.at("ordinals.start")).value_or(0);
    const auto pod_at = [name = workload.name, start](int index) {
        Pod pod{.name = sformat("{}-{}", name, start + index)};
        pod.host = pod.name;
        pod.labels = {{"apps.kubernetes.io/pod-index", std::to_string(start + index)},
                      {"statefulset.kubernetes.io/pod-name", pod.name}};
        return pod;
    };
    workload.roles = {{.pod_template = spec["template"],
                       .count = std::max(1, count_in(spec["replicas"]).value_or(1)),
                       .pod_at = pod_at,
                       .subdomain = spec["serviceName"].text}};
    const Yaml* probed = first(spec.at("template.spec.containers").items, waits_to_be_ready);
    if (probed != nullptr && spec["podManagementPolicy"].text != "Parallel")
        workload.objection_to_meeting =
            Objection{.kind = Objection::Kind::meeting,
                      .harm = Objection::Harm::possible,
                      .place = (*probed)["readinessProbe"].place(),
                      .text = "The StatefulSet makes each pod only once the one before is ready. If the readinessProbe "
                              "needs the whole job, the first pod will wait for ever.",
                      .fix = "set podManagementPolicy: Parallel"};
    workload.bond = Workload::Bond::whole;
    workload.count_origin = field_text(spec, "replicas", 1);
    workload.fixes = {.counts = "make replicas the launcher's number of nodes",
                      .address = sformat("give every pod {}.{}, with a headless Service as the serviceName",
                                         pod_at(0).name, spec["serviceName"].text_or("SERVICE")),
                      .numbers = "take it from the label apps.kubernetes.io/pod-index, by a fieldRef"};
}

} // namespace preflight
