// Kubeflow's training operator, from 1.7. Its variables come last, so they beat the file's.
#include "workloads/kinds/kinds.h"

namespace preflight {
namespace {

constexpr const char* pytorch_container = "pytorch";

std::string pytorch_port(const Yaml& replica) {
    const Yaml& container = item_named(replica.at("template.spec.containers"), pytorch_container);
    return item_named(container["ports"], "pytorchjob-port")["containerPort"].text_or("23456");
}

std::vector<PodVariable> elastic_variables(const Yaml& policy, const Yaml& worker, const std::string& job) {
    const std::optional<int> least = count_in(policy["minReplicas"]);
    const std::optional<int> most = count_in(policy["maxReplicas"]);
    const int usual = least.value_or(most.value_or(count_in(worker["replicas"]).value_or(1)));
    std::vector<PodVariable> variables = {{"PET_NNODES", sformat("{}:{}", usual, most.value_or(usual)), policy.place()},
                                          {"PET_RDZV_BACKEND", policy["rdzvBackend"].text_or("c10d"), policy.place()},
                                          {"PET_RDZV_ENDPOINT",
                                           sformat("{}:{}", policy["rdzvHost"].text_or(job + "-worker-0"),
                                                   policy["rdzvPort"].text_or(pytorch_port(worker))),
                                           policy.place()}};
    for (const auto& [key, name] : Environment{
             {"nProcPerNode", "PET_NPROC_PER_NODE"}, {"rdzvId", "PET_RDZV_ID"}, {"maxRestarts", "PET_MAX_RESTARTS"}})
        if (const Yaml& field = policy[key]) variables.push_back({name, field.text, field.place()});
    const auto setting = [](const Yaml& entry) { return sformat("{}={}", entry["key"].text, entry["value"].text); };
    if (const Yaml& conf = policy["rdzvConf"])
        variables.push_back({"PET_RDZV_CONF", join(mapped(conf.items, setting), ","), conf.place()});
    return variables;
}

} // namespace

void read_pytorch_job(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    const Yaml& replicas = spec["pytorchReplicaSpecs"];
    const Yaml& master = replicas[replicas["master"] ? "master" : "Master"];
    const Yaml& worker = replicas[replicas["worker"] ? "worker" : "Worker"];
    const auto pods_of = [](const Yaml& replica) { return replica ? count_in(replica["replicas"]).value_or(1) : 0; };
    const int pods = pods_of(master) + pods_of(worker);
    if (pods_of(master) > 1)
        refuse_workload(workload, master["replicas"], sformat("The Master has {} replicas", pods_of(master)),
                        "give the Master one replica, and the Worker the rest");

    const Yaml& each = spec["nprocPerNode"];
    std::vector<PodVariable> shared = {{"PET_NPROC_PER_NODE", each.text_or("auto"), each.place()},
                                       {"PET_NNODES", std::to_string(pods), replicas.place()}};
    if (const Yaml& policy = spec["elasticPolicy"]) append(shared, elastic_variables(policy, worker, workload.name));
    if (master) {
        for (const std::string prefix : {"", "PET_"})
            append(shared, {{prefix + "MASTER_ADDR", workload.name + "-master-0", master.place()},
                            {prefix + "MASTER_PORT", pytorch_port(master), master.place()}});
        const int factor = parse_integer(each.text) ? *count_in(each) : 1;
        shared.push_back({"WORLD_SIZE", std::to_string(std::int64_t{pods} * factor), each.place()});
    }

    Strings origins;
    for (const Yaml* replica : {&master, &worker}) {
        if (!*replica) continue;
        const std::string type = lower(replica->key);
        const Yaml& containers = replica->at("template.spec.containers");
        if (!item_named(containers, pytorch_container))
            refuse_workload(workload, containers, sformat("The {} has no container called pytorch", replica->key),
                            "call the container that trains `pytorch`");
        const auto pod_at = [shared, type, job = workload.name, has_ranks = static_cast<bool>(master)](int index) {
            Pod pod{.name = sformat("{}-{}-{}", job, type, index),
                    .labels = {{"training.kubeflow.org/job-name", job},
                               {"training.kubeflow.org/replica-type", type},
                               {"training.kubeflow.org/replica-index", std::to_string(index)}},
                    .variables = shared};
            const std::string rank = std::to_string(type == "worker" ? index + 1 : index);
            if (has_ranks) append(pod.variables, {{"RANK", rank}, {"PET_NODE_RANK", rank}});
            return pod;
        };
        workload.roles.push_back({.name = replica->key,
                                  .pod_template = (*replica)["template"],
                                  .count = pods_of(*replica),
                                  .pod_at = pod_at,
                                  .container = pytorch_container});
        origins.push_back(sformat("{}: {}", replica->key, pods_of(*replica)));
    }
    workload.has_service_for_each_pod = true;
    workload.count_origin = join(origins);
    const std::string needs_master = master || spec["elasticPolicy"] ? "" : "add a Master or an elasticPolicy, and ";
    workload.fixes = {.counts = "leave --nnodes to the operator's PET_NNODES, or change the Worker's replicas. Its "
                                "WORLD_SIZE is the pods times nprocPerNode",
                      .address = needs_master + "leave the meeting point to the operator",
                      .numbers = needs_master + "leave --node-rank to the operator"};
}

} // namespace preflight
