// Kubernetes' own Job. It numbers its pods only if it is Indexed, and it makes no Service.
#include "workloads/kinds/kinds.h"

namespace preflight {
namespace {

void read_job_spec(const Yaml& spec, const std::string& name, Workload& workload) {
    const bool is_indexed = spec["completionMode"].text == "Indexed";
    const int pods = std::max(1, pods_of_job(spec));
    workload.roles = {{.pod_template = spec["template"], .count = pods, .pod_at = [name, is_indexed](int index) {
                           return pod_of_job(name, index, is_indexed);
                       }}};
    const bool has_several = is_indexed || pods > 1 || count_in(spec["completions"]) > 1;
    workload.bond = has_several ? Workload::Bond::whole : Workload::Bond::part;
    workload.count_origin = field_text(spec, "parallelism", 1);
    if (spec["completions"]) workload.count_origin += ", " + field_text(spec, "completions", 1);
    const std::string indexed = is_indexed ? "" : "set completionMode: Indexed, and ";
    workload.fixes = {.counts = "make both parallelism and completions the launcher's number of nodes",
                      .address = sformat("{}give every pod {}-0.{}, with a headless Service as the pods' subdomain",
                                         indexed, name, spec.at("template.spec.subdomain").text_or(name)),
                      .numbers = indexed + "take it from $(JOB_COMPLETION_INDEX)"};
}

} // namespace

int pods_of_job(const Yaml& spec) {
    const int at_once = count_in(spec["parallelism"]).value_or(1);
    return std::min(at_once, count_in(spec["completions"]).value_or(at_once));
}

Pod pod_of_job(const std::string& job, int index, bool is_indexed) {
    const std::string number = is_indexed ? std::to_string(index) : "";
    Pod pod{.name = sformat("{}-{}", job, unknown_part),
            .labels = {{"job-name", job}, {"batch.kubernetes.io/job-name", job}, {completion_index_label, number}}};
    if (!is_indexed) return pod;
    pod.host = sformat("{}-{}", job, index);
    pod.name = sformat("{}-{}", pod.host, unknown_part);
    pod.variables = {{.name = "JOB_COMPLETION_INDEX", .value = number, .order = PodVariable::Order::unless_set}};
    return pod;
}

void read_batch_job(const Yaml& object, Workload& workload) { read_job_spec(object["spec"], workload.name, workload); }

void read_cron_job(const Yaml& object, Workload& workload) {
    read_job_spec(object.at("spec.jobTemplate.spec"), sformat("{}-{}", workload.name, unknown_part), workload);
}

} // namespace preflight
