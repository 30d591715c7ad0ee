#include "workloads/pod_names.h"

#include "base/address.h"
#include "base/lists.h"
#include "shell/unknown.h"
#include "workloads/pod_variables.h"

namespace preflight {
namespace {

/// HOST.SERVICE, or one word for either, once the namespace and the cluster's domain are taken off.
struct ClusterName {
    std::string first;
    std::string service; ///< empty for one word
    bool is_qualified = false;
};

struct NamedPod {
    const PodRole* role = nullptr;
    Pod pod;
};

std::optional<NamedPod> pod_called(const Workload& workload, const std::string& host) {
    constexpr int most_tried = 1024;
    for (const PodRole& role : workload.roles)
        for (int index = 0; index < std::min(role.count, most_tried); ++index)
            if (Pod pod = role.pod_at(index); dns_host_of(role, pod) == host) return NamedPod{&role, std::move(pod)};
    return std::nullopt;
}

bool has_service(const Workload& workload, const std::string& name) {
    return contains(workload.services, name) || workload.named("Service", name);
}

/// Nothing for a name outside the cluster, or in another namespace.
std::optional<ClusterName> cluster_name(const Workload& workload, const std::string& name) {
    Strings labels = words(name, ".");
    const auto domain = std::ranges::find(labels, "svc");
    const bool is_qualified = domain != labels.end();
    labels.erase(domain, labels.end());
    if (labels.empty() || labels.size() > 3) return std::nullopt;
    const bool starts_with_service = has_service(workload, labels.front()) ||
                                     (workload.has_service_for_each_pod && pod_called(workload, labels.front()));
    const bool ends_in_namespace = is_qualified || labels.size() == 3 ||
                                   (labels.size() == 2 && starts_with_service && !has_service(workload, labels.back()));
    if (ends_in_namespace && labels.size() > 1) {
        if (!workload.space.empty() && labels.back() != workload.space) return std::nullopt;
        labels.pop_back();
    }
    return ClusterName{labels.front(), labels.size() > 1 ? labels[1] : "", is_qualified};
}

/// A label with a domain may come from a controller that is not modelled.
bool selects(const Yaml& service, const NamedPod& named) {
    return all(service.at("spec.selector").items, [&](const Yaml& wanted) {
        const std::optional<std::string> value = label_of(*named.role, named.pod, wanted.key);
        if (!value) return has_text(wanted.key, "/");
        return *value == wanted.text || !is_known(*value) || has_text(wanted.text + *value, "$");
    });
}

struct NameTrouble {
    std::string why;
    std::string fix;
};

std::optional<NameTrouble> trouble_with_pod(const Workload& workload, const ClusterName& name, const NamedPod& named) {
    if (name.service.empty())
        return NameTrouble{"is a pod's bare name, which only that pod itself can look up", workload.fixes.address};
    if (subdomain_of(*named.role) != name.service)
        return NameTrouble{sformat("needs the subdomain {}, which the pod does not have", name.service),
                           workload.fixes.address};
    const Yaml& service = workload.named("Service", name.service);
    const bool is_operators = contains(workload.services, name.service);
    if (!is_operators && !service)
        return NameTrouble{
            sformat("needs a headless Service called {}. The input has none, and nothing makes one", name.service),
            "add that Service, with clusterIP: None and a selector for the pods"};
    if (!is_operators && service.at("spec.clusterIP").text != "None")
        return NameTrouble{sformat("needs the Service {} to be headless", name.service),
                           "give that Service clusterIP: None"};
    if (!is_operators && !selects(service, named))
        return NameTrouble{
            sformat("needs the Service {} to select the pod, which lacks the selector's labels", name.service),
            "make the Service's selector match the labels of the pod's template"};
    const bool hides_unready =
        is_operators ? workload.hides_unready_pods : service.at("spec.publishNotReadyAddresses").truth() != true;
    if (hides_unready && any(named.role->spec()["containers"].items, waits_to_be_ready))
        return NameTrouble{
            "has no record until that pod passes its readinessProbe, which may itself wait for the others",
            "set publishNotReadyAddresses: true on the Service"};
    return std::nullopt;
}

/// Such as a Service that another operator makes, or a pod of another workload.
bool may_be_another_objects(const Workload& workload, const std::string& host) {
    return any(workload.objects->all(), [&](const Yaml& object) {
        const bool has_pods =
            object["kind"].text == "Pod" || object.at("spec.template") || object.at("spec.replicatedJobs");
        return has_pods && object.place() != workload.place &&
               (host.starts_with(object.at("metadata.name").text) || host == object.at("spec.hostname").text);
    });
}

std::optional<NameTrouble> trouble_with_name(const Workload& workload, const PodRole& asker, const ClusterName& name) {
    const bool has_own_entries =
        asker.spec()["hostAliases"] || asker.spec().at("dnsConfig.searches") || asker.is_partial;
    if (!is_known(workload.name) || has_own_entries) return std::nullopt;
    if (name.service.empty() && has_service(workload, name.first)) return std::nullopt;
    const std::optional<NamedPod> named = pod_called(workload, name.first);
    if (named && name.service.empty() && (workload.has_service_for_each_pod || !workload.files.empty()))
        return std::nullopt;
    if (named) return trouble_with_pod(workload, name, *named);
    const bool is_in_cluster = name.service.empty() || name.is_qualified || has_service(workload, name.service) ||
                               name.first.starts_with(workload.name + "-");
    if (!is_in_cluster || may_be_another_objects(workload, name.first)) return std::nullopt;
    const PodRole& role = workload.roles.front();
    const std::string host = dns_host_of(role, role.pod_at(0));
    return NameTrouble{"names no pod or Service of the input" + (is_known(host) ? ", whose first pod is " + host : ""),
                       workload.fixes.address};
}

/// The field that gives the pod the node's resolver; null if it has the cluster's.
const Yaml* why_no_cluster_dns(const PodRole& role) {
    const Yaml& policy = role.spec()["dnsPolicy"];
    const Yaml& on_host = role.spec()["hostNetwork"];
    if (on_host.truth() != true) return policy.text == "Default" ? &policy : nullptr;
    return role.has_cluster_dns || is_one_of(policy.text, {"ClusterFirstWithHostNet", "None"}) ? nullptr : &on_host;
}

} // namespace

bool waits_to_be_ready(const Yaml& container) { return static_cast<bool>(container.at("readinessProbe.httpGet")); }

bool names_own_pod(const Workload& workload, const std::string& name) {
    return pod_called(workload, split(name, ".").front()).has_value();
}

std::optional<Objection> objection_to_name(const Workload& workload, const PodRole& asker, const std::string& name,
                                           const std::string& place) {
    if (!is_known(name) || name == "localhost" || Address::parse(name)) return std::nullopt;
    const std::optional<ClusterName> parts = cluster_name(workload, name);
    if (!parts) return std::nullopt;
    Objection objection{.kind = Objection::Kind::meeting, .harm = Objection::Harm::possible, .place = place};
    const Yaml* cause = why_no_cluster_dns(asker);
    const bool is_clusters = names_own_pod(workload, name) || has_service(workload, parts->first);
    if (cause != nullptr && is_clusters) {
        objection.place = cause->place();
        objection.text = sformat("With {}: {} the pods use the node's resolver, and not the cluster's. Unless that "
                                 "knows {}, they will never meet.",
                                 cause->key, cause->text, name);
        objection.fix = "set dnsPolicy: ClusterFirstWithHostNet";
        return objection;
    }
    const std::optional<NameTrouble> trouble =
        cause == nullptr ? trouble_with_name(workload, asker, *parts) : std::nullopt;
    if (!trouble) return std::nullopt;
    objection.text = sformat("The meeting point {} {}. Unless the cluster makes up for that, the pods will wait until "
                             "they time out.",
                             name, trouble->why);
    objection.fix = trouble->fix;
    return objection;
}

} // namespace preflight
