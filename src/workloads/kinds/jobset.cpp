// Several Jobs, Indexed by default, behind one headless Service.
#include "workloads/kinds/kinds.h"

namespace preflight {
namespace {

/// One entry of replicatedJobs.
struct ReplicatedJob {
    std::string prefix; ///< of its Jobs' names
    int first_job = 0;  ///< among all of the JobSet's
    int pods_of_each = 1;
    bool is_indexed = true;
    Environment labels; ///< that all its pods have

    Pod operator()(int index) const {
        const int job = index / pods_of_each;
        Pod pod = pod_of_job(sformat("{}-{}", prefix, job), index % pods_of_each, is_indexed);
        pod.labels.insert(labels.begin(), labels.end());
        pod.labels["jobset.sigs.k8s.io/job-index"] = std::to_string(job);
        pod.labels["jobset.sigs.k8s.io/job-global-index"] = std::to_string(first_job + job);
        return pod;
    }
};

} // namespace

void read_jobset(const Yaml& object, Workload& workload) {
    constexpr std::int64_t most_pods = 100'000;
    const Yaml& spec = object["spec"];
    const std::string subdomain = spec.at("network.subdomain").text_or(workload.name);
    const bool has_names = spec.at("network.enableDNSHostnames").truth() != false;
    if (has_names) workload.services = {subdomain};
    workload.hides_unready_pods = spec.at("network.publishNotReadyAddresses").truth() == false;

    Environment labels = {{"jobset.sigs.k8s.io/jobset-name", workload.name}};
    const auto replicas_of = [](const Yaml& entry) { return count_in(entry["replicas"]).value_or(1); };
    std::int64_t all_jobs = 0;
    for (const Yaml& entry : spec["replicatedJobs"].items) all_jobs += replicas_of(entry);
    labels["jobset.sigs.k8s.io/global-replicas"] = std::to_string(all_jobs);
    std::string& coordinator = labels["jobset.sigs.k8s.io/coordinator"];
    if (const Yaml& given = spec["coordinator"])
        coordinator = sformat("{}-{}-{}-{}.{}", workload.name, given["replicatedJob"].text,
                              given["jobIndex"].text_or("0"), given["podIndex"].text_or("0"), subdomain);

    int earlier_jobs = 0;
    Strings origins;
    for (const Yaml& entry : spec["replicatedJobs"].items) {
        const Yaml& job = entry.at("template.spec");
        const std::string& name = entry["name"].text;
        const int replicas = replicas_of(entry);
        labels["jobset.sigs.k8s.io/replicatedjob-name"] = name;
        labels["jobset.sigs.k8s.io/replicatedjob-replicas"] = std::to_string(replicas);
        const ReplicatedJob pods{.prefix = sformat("{}-{}", workload.name, name),
                                 .first_job = earlier_jobs,
                                 .pods_of_each = std::max(1, pods_of_job(job)),
                                 .is_indexed = job["completionMode"].text_or("Indexed") == "Indexed",
                                 .labels = labels};
        workload.roles.push_back(
            {.name = name,
             .pod_template = job["template"],
             .count = static_cast<int>(std::min(most_pods, std::int64_t{replicas} * pods.pods_of_each)),
             .period = pods.pods_of_each,
             .pod_at = pods,
             .subdomain = has_names ? subdomain : ""});
        earlier_jobs = static_cast<int>(std::min(most_pods, std::int64_t{earlier_jobs} + replicas));
        origins.push_back(
            sformat("{} has {} and {}", name, field_text(entry, "replicas", 1), field_text(job, "parallelism", 1)));
    }
    workload.bond = Workload::Bond::whole;
    workload.count_origin = join(origins, "; ");
    workload.fixes = {.counts = "make parallelism and completions, times replicas, the launcher's number of nodes",
                      .address = sformat("{}give every pod the first one's name, which has the form {}-JOB-0-0.{}",
                                         has_names ? "" : "set network.enableDNSHostnames: true, and ", workload.name,
                                         subdomain),
                      .numbers = "use one Indexed Job for all nodes, since JOB_COMPLETION_INDEX starts at 0 in each, "
                                 "or use the c10d rendezvous"};
}

} // namespace preflight
