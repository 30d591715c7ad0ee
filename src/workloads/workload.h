// A workload as its operator will lay it out: roles of pods, and what each pod is given beside its spec.
#pragma once

#include "facts/job.h"
#include "shell/unknown.h"
#include "workloads/objects.h"

namespace preflight {

struct PodVariable {
    /// Against the container's own `env`. The first two replace an entry of the same name.
    enum class Order { first, last, unless_set };

    std::string name;
    std::string value;
    std::string place; ///< of the field that gives the value; empty for the object's own
    Order order = Order::last;
};

struct Pod {
    std::string name;
    std::string host;   ///< empty if it is the name
    Environment labels; ///< and annotations, beside those of the template
    std::vector<PodVariable> variables;
};

/// The pods of one template.
struct PodRole {
    std::string name;
    Yaml pod_template; ///< with its `metadata` and `spec`
    int count = 1;
    int period = 0; ///< after so many pods their numbers start again
    std::function<Pod(int index)> pod_at;
    std::string subdomain; ///< empty if it is the spec's
    std::string container; ///< the name of the operator's own; empty if any may run the job
    bool is_mpi_launcher = false;
    bool is_in_host_file = false;
    bool is_reached_by_ssh = false;          ///< so the ranks that start here get none of the container's variables
    bool has_cluster_dns = false;            ///< whatever its dnsPolicy says
    bool has_shm = false;                    ///< the operator mounts one, unless the spec does
    bool is_partial = false;                 ///< the rest of its spec is in the cluster, so no absence is sure
    Yaml shell_line;                         ///< that runs in place of the container's command
    std::vector<PodVariable> line_variables; ///< which only that line gets

    const Yaml& spec() const { return pod_template["spec"]; }
};

/// What to do, in the words of the workload's kind.
struct WorkloadFixes {
    std::string counts;  ///< so that the pods are as many as the launcher waits for
    std::string address; ///< so that they meet
    std::string numbers; ///< so that each has its own rank
    std::string slots;   ///< so that the operator's host file has room
};

struct Workload {
    enum class Bond {
        part,  ///< its pods may be copies, or some of a job whose others are in another object
        whole, ///< they may be copies, and a job has no other pods
        one_job,
    };

    std::string kind;
    std::string name;
    std::string space; ///< its namespace; empty if kubectl's line gives that
    std::string file;
    std::string place;
    std::shared_ptr<const Objects> objects;
    bool has_siblings = false; ///< the input has other workloads with GPUs
    Strings machine_types;     ///< the values of the labels by which its GPU pods select one

    std::vector<PodRole> roles;
    Bond bond = Bond::one_job;
    std::string count_origin; ///< the fields that give the number of pods, for people
    bool may_grow = false;    ///< an autoscaler adds pods, or their number is not in the input
    bool is_ray_cluster = false;
    Strings services;                ///< that the operator makes; each gives its pods names
    bool hides_unready_pods = false; ///< those do
    bool has_service_for_each_pod = false;
    std::string meeting_name; ///< by which the operator has the pods find each other
    Environment files;        ///< that the operator mounts, by their paths
    WorkloadFixes fixes;
    std::vector<Objection> objections;
    std::optional<Objection> objection_to_meeting; ///< it holds only if the pods wait for each other

    /// An object that it names. Null if the input lacks that.
    const Yaml& named(const std::string& other_kind, const std::string& other_name) const {
        return objects->named(other_kind, other_name, space, file);
    }
    std::string space_or_default() const { return space.empty() ? "default" : space; }
    /// As in "Job train".
    std::string label() const { return sformat("{} {}", kind, split(name, unknown_part).front()); }
    /// In a sentence.
    std::string title() const { return "the " + kind; }
};

} // namespace preflight
