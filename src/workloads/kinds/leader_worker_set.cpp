// Its replicas are independent groups, so the first stands for all.
#include "workloads/kinds/kinds.h"

namespace preflight {

void read_leader_worker_set(const Yaml& object, Workload& workload) {
    const Yaml& group = object.at("spec.leaderWorkerTemplate");
    const int size = std::max(1, count_in(group["size"]).value_or(1));
    const std::string leader = workload.name + "-0";
    const bool has_own_subdomain = object.at("spec.networkConfig.subdomainPolicy").text == "UniquePerReplica";
    const std::string subdomain = has_own_subdomain ? leader : workload.name;
    workload.meeting_name = sformat("{}.{}.{}", leader, subdomain, workload.space_or_default());

    const auto member = [leader, size, name = workload.name, address = workload.meeting_name,
                         place = group["size"].place()](int index) {
        const std::string prefix = "leaderworkerset.sigs.k8s.io/";
        constexpr auto in_front = PodVariable::Order::first;
        return Pod{.name = index == 0 ? leader : sformat("{}-{}", leader, index),
                   .labels = {{prefix + "name", name},
                              {prefix + "group-index", "0"},
                              {prefix + "worker-index", std::to_string(index)},
                              {prefix + "size", std::to_string(size)}},
                   .variables = {{"LWS_LEADER_ADDRESS", address, "", in_front},
                                 {"LWS_GROUP_SIZE", std::to_string(size), place, in_front},
                                 {"LWS_WORKER_INDEX", std::to_string(index), "", in_front}}};
    };
    workload.roles = {{.name = "leader",
                       .pod_template = group[group["leaderTemplate"] ? "leaderTemplate" : "workerTemplate"],
                       .pod_at = member,
                       .subdomain = subdomain},
                      {.name = "worker",
                       .pod_template = group["workerTemplate"],
                       .count = size - 1,
                       .pod_at = [member](int index) { return member(index + 1); },
                       .subdomain = subdomain}};
    workload.services = {subdomain};
    workload.count_origin = field_text(group, "size", 1);
    workload.fixes = {.counts = "make leaderWorkerTemplate.size the number of nodes, and take that from "
                                "$(LWS_GROUP_SIZE). The replicas are separate copies",
                      .address = "take it from $(LWS_LEADER_ADDRESS)",
                      .numbers = "take it from $(LWS_WORKER_INDEX)"};
}

} // namespace preflight
