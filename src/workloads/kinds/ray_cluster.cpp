// KubeRay starts Ray in each pod's first container. What then runs is a RayJob's entrypoint, or is not in the file.
#include "workloads/kinds/kinds.h"
#include "workloads/pod_grants.h"

namespace preflight {
namespace {

void compare_announced_gpus(Workload& workload, const PodRole& role, const Yaml& announced) {
    const std::int64_t offered = parse_integer(announced.text).value_or(0);
    const int granted = gpus_of_role(workload, role);
    if (offered <= granted || (granted == 0 && asks_for_gpus(workload, role))) return;
    workload.objections.push_back(
        {.kind = Objection::Kind::counts,
         .harm = Objection::Harm::possible,
         .place = announced.place(),
         .text =
             sformat("Each pod of the {} offers Ray {} and is granted {}. If Ray places workers on the others, they "
                     "will find no GPU.",
                     role.name, counted(static_cast<std::uint64_t>(offered), "GPU"), granted),
         .fix = "leave num-gpus out of rayStartParams, and KubeRay takes it from the limit"});
}

void add_ray_group(Workload& workload, const Yaml& group, const std::string& name, int pods) {
    const std::vector<Yaml>& containers = group.at("template.spec.containers").items;
    Pod pod{.name = sformat("{}-{}-{}", workload.name, name, unknown_part),
            .variables = {{"RAY_ADDRESS", unknown_part, "", PodVariable::Order::unless_set}}};
    const PodRole role{.name = name + " group",
                       .pod_template = group["template"],
                       .count = pods,
                       .pod_at = [pod](int) { return pod; },
                       .container = containers.empty() ? "" : containers.front()["name"].text,
                       .has_shm = !group["rayStartParams"]["plasma-directory"]};
    compare_announced_gpus(workload, role, group["rayStartParams"]["num-gpus"]);
    workload.roles.push_back(role);
}

void read_ray_groups(const Yaml& spec, Workload& workload) {
    constexpr std::int64_t most_pods = 100'000;
    workload.is_ray_cluster = true;
    workload.may_grow = spec["enableInTreeAutoscaling"].truth() == true;
    add_ray_group(workload, spec["headGroupSpec"], "head", 1);
    for (const Yaml& group : spec["workerGroupSpecs"].items) {
        const std::int64_t most = parse_integer(group["maxReplicas"].text).value_or(most_pods);
        std::int64_t replicas =
            std::max(count_in(group["replicas"]).value_or(0), count_in(group["minReplicas"]).value_or(0));
        if (workload.may_grow) replicas = std::max<std::int64_t>(replicas, 1);
        replicas = std::max<std::int64_t>(0, std::min(replicas, most)) * count_in(group["numOfHosts"]).value_or(1);
        add_ray_group(workload, group, group["groupName"].text_or("worker"),
                      static_cast<int>(std::min(replicas, most_pods)));
    }
    workload.services = {workload.name + "-head-svc"};
    workload.meeting_name = sformat("{}.{}.svc.cluster.local", workload.services.front(), workload.space_or_default());
    workload.count_origin = "the head and the workerGroupSpecs";
    workload.fixes.counts = "raise a worker group's replicas and maxReplicas, or lower the sizes";
}

std::vector<PodVariable> runtime_variables(const Yaml& field) {
    if (!field) return {};
    try {
        std::vector<PodVariable> variables;
        for (const Yaml& document : parse_yaml(field.text, ""))
            for (const Yaml& entry : document["env_vars"].items)
                variables.push_back({entry.key, has_text(entry.text, "${") ? unknown_part : entry.text,
                                     field.place_of_line(entry.line)});
        return variables;
    } catch (const YamlError& error) {
        throw YamlError(*field.file, field.line, "in runtimeEnvYAML, " + error.cause);
    }
}

} // namespace

void read_ray_cluster(const Yaml& object, Workload& workload) { read_ray_groups(object["spec"], workload); }

void read_ray_service(const Yaml& object, Workload& workload) {
    read_ray_groups(object.at("spec.rayClusterConfig"), workload);
}

void read_ray_job(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    const Yaml& selected = workload.named("RayCluster", spec["clusterSelector"]["ray.io/cluster"].text);
    const Yaml& cluster = spec["rayClusterSpec"] ? spec["rayClusterSpec"] : selected["spec"];
    read_ray_groups(cluster, workload);
    workload.may_grow = workload.may_grow || !cluster;
    for (PodRole& role : workload.roles) {
        role.is_partial = !cluster;
        role.shell_line = spec["entrypoint"];
        role.line_variables = runtime_variables(spec["runtimeEnvYAML"]);
    }
}

} // namespace preflight
