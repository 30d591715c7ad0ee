// Each kind's file says what its operator gives a pod. Each function is given the whole object.
#pragma once

#include "base/lists.h"
#include "shell/unknown.h"
#include "workloads/workload.h"

namespace preflight {

void read_pod(const Yaml& object, Workload& workload);
void read_deployment(const Yaml& object, Workload& workload);
void read_stateful_set(const Yaml& object, Workload& workload);
void read_batch_job(const Yaml& object, Workload& workload);
void read_cron_job(const Yaml& object, Workload& workload);
void read_jobset(const Yaml& object, Workload& workload);
void read_pytorch_job(const Yaml& object, Workload& workload);
void read_mpi_job(const Yaml& object, Workload& workload);
void read_train_job(const Yaml& object, Workload& workload);
void read_leader_worker_set(const Yaml& object, Workload& workload);
void read_ray_cluster(const Yaml& object, Workload& workload);
void read_ray_job(const Yaml& object, Workload& workload);
void read_ray_service(const Yaml& object, Workload& workload);
void read_volcano_job(const Yaml& object, Workload& workload);

// Some operators build on others.

inline constexpr const char* completion_index_label = "batch.kubernetes.io/job-completion-index";

/// The pods that a Job with this spec runs at once.
int pods_of_job(const Yaml& spec);
Pod pod_of_job(const std::string& job, int index, bool is_indexed);
/// Makes the launcher's role that of Open MPI, Intel or MPICH, with the pods of `hosts` in its host file.
void give_host_file(Workload& workload, PodRole& launcher, const std::vector<const PodRole*>& hosts, int slots,
                    const std::string& implementation, const std::string& domain);

/// Adds the variables to each of the role's pods.
inline void give_variables(PodRole& role, const std::function<std::vector<PodVariable>(int index)>& variables_at) {
    role.pod_at = [plain = role.pod_at, variables_at](int index) {
        Pod pod = plain(index);
        append(pod.variables, variables_at(index));
        return pod;
    };
}

/// As in "replicas: 2", for people.
inline std::string field_text(const Yaml& table, const std::string& key, int usual) {
    return table[key] ? sformat("{}: {}", key, table[key].text) : sformat("{} is left at {}", key, usual);
}

/// The operator's webhook will not admit the object.
inline void refuse_workload(Workload& workload, const Yaml& field, const std::string& why, const std::string& fix) {
    workload.objections.push_back({.kind = Objection::Kind::file,
                                   .place = field ? field.place() : workload.place,
                                   .text = sformat("{}, so {} will be refused.", why, workload.title()),
                                   .fix = fix});
}

} // namespace preflight
