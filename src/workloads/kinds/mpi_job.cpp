// The MPI operator: a launcher that reaches its workers by ssh, with their names in a host file.
#include "workloads/kinds/kinds.h"

namespace preflight {

void give_host_file(Workload& workload, PodRole& launcher, const std::vector<const PodRole*>& hosts, int slots,
                    const std::string& implementation, const std::string& domain) {
    constexpr const char* path = "/etc/mpi/hostfile";
    constexpr int most_listed = 4096;
    std::string variable = "OMPI_MCA_orte_default_hostfile";
    if (implementation == "Intel") variable = "I_MPI_HYDRA_HOST_FILE";
    if (implementation == "MPICH") variable = "HYDRA_HOST_FILE";
    launcher.is_mpi_launcher = true;
    launcher.is_in_host_file = contains(hosts, &launcher);
    give_variables(launcher, [variable](int) { return std::vector<PodVariable>{{variable, path}}; });
    std::string text;
    for (const PodRole* role : hosts) {
        if (role->count > most_listed) return;
        for (int index = 0; index < role->count; ++index) {
            const Pod pod = role->pod_at(index);
            text += sformat("{}.{}{}{}\n", pod.host.empty() ? pod.name : pod.host, domain,
                            variable.starts_with("OMPI") ? " slots=" : ":", slots);
        }
    }
    // A name that the API server will make up changes no count.
    if (!text.empty()) workload.files[path] = join(split(text, unknown_part), "x");
}

void read_mpi_job(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    const Yaml& replicas = spec["mpiReplicaSpecs"];
    // The older operators use `kubectl exec`, which hands on the container's variables.
    const bool uses_ssh = object["apiVersion"].text.starts_with("kubeflow.org/v2");
    Pod own{.name = sformat("{}-launcher-{}", workload.name, unknown_part), .host = workload.name + "-launcher"};
    PodRole launcher{.name = "Launcher",
                     .pod_template = replicas.at("Launcher.template"),
                     .pod_at = [own](int) { return own; },
                     .subdomain = workload.name,
                     .has_cluster_dns = true};
    const PodRole workers{
        .name = "Worker",
        .pod_template = replicas.at("Worker.template"),
        .count = count_in(replicas.at("Worker.replicas")).value_or(0),
        .pod_at = [job = workload.name](int index) { return Pod{.name = sformat("{}-worker-{}", job, index)}; },
        .subdomain = workload.name,
        .is_reached_by_ssh = uses_ssh,
        .has_cluster_dns = true};
    if (uses_ssh && replicas["Worker"] && workers.count == 0)
        refuse_workload(workload, replicas["Worker"], "The Worker has no replicas",
                        "give the Worker `replicas`, one for each node");
    std::vector<const PodRole*> hosts = {&workers};
    if (spec["runLauncherAsWorker"].truth() == true) hosts.insert(hosts.begin(), &launcher);
    give_host_file(workload, launcher, hosts, count_in(spec["slotsPerWorker"]).value_or(1),
                   spec["mpiImplementation"].text, sformat("{}.{}.svc", workload.name, workload.space_or_default()));
    workload.roles = {launcher, workers};
    workload.services = {workload.name};
    workload.count_origin = "the Worker's " + field_text(replicas["Worker"], "replicas", 0);
    workload.fixes = {.counts = "change the Worker's replicas",
                      .address = sformat("give every rank {0}-worker-0.{0}", workload.name),
                      .slots = "make slotsPerWorker the GPUs of a worker, and -np that times the Worker's replicas"};
}

} // namespace preflight
