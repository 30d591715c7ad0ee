// A container's variables and command, as the kubelet makes them.
#pragma once

#include "workloads/workload.h"

namespace preflight {

struct PodValue {
    std::string text;
    std::string place;
    bool is_doubtful = false; ///< a source that was not read may replace it
};

/// The two parts of the pod's name in the cluster's DNS.
std::string dns_host_of(const PodRole& role, const Pod& pod);
std::string subdomain_of(const PodRole& role);
/// The host name that the pod itself sees. `number` tells it from the workload's others.
std::string host_name_in(const PodRole& role, const Pod& pod, std::size_t number);
/// The label or annotation, from the operator or else from the template. Nothing if neither has it.
std::optional<std::string> label_of(const PodRole& role, const Pod& pod, const std::string& key);

class PodVariables {
public:
    PodVariables(const Workload& workload, const PodRole& role, const Pod& pod, const Yaml& container,
                 std::string host);

    const std::map<std::string, PodValue>& values() const { return values_; }
    /// A Secret, or a ConfigMap that the input lacks, may set any other.
    bool has_unread_source() const { return has_unread_source_; }
    /// With each $(NAME) that is known by now replaced. The others stay as they are written.
    std::string expanded(const std::string& text) const;
    /// The same for a word that no shell will read.
    std::string expanded_word(const std::string& text) const;

private:
    void link_services();
    void take_source(const Yaml& source);
    void take_from_operator(PodVariable::Order order);
    PodValue value_of(const Yaml& entry) const;
    std::string field_value(const std::string& path) const;

    const Workload* workload_;
    const PodRole* role_;
    const Pod* pod_;
    std::string host_;
    bool awaits_envsubst_ = false;
    bool has_unread_source_ = false;
    std::map<std::string, PodValue> values_;
};

} // namespace preflight
