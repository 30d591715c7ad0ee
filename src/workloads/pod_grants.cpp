#include "workloads/pod_grants.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// Some units of a device plugin's resource, or of a DRA class.
struct DeviceRequest {
    std::string name; ///< empty for a claim that the input lacks
    const Yaml* count = nullptr;
    bool takes_all = false;
    std::string place;
};

bool mentions_any(const std::string& name, std::string_view parts) {
    return any(words(parts), [&](const std::string& part) { return has_text(lower(name), part); });
}

bool is_adapter_name(const std::string& name) {
    return mentions_any(name, "rdma /efa efa. hostdev sriov mlnx mlx infiniband roce /ib");
}

bool is_counted_gpu(const std::string& name) {
    return starts_with_any(name, {"nvidia.com/gpu", "nvidia.com/mig-"}) && !mentions_any(name, "gpumem gpucores");
}

/// Sites rename the resource after the model, and those who share GPUs count in units of their own.
bool may_be_gpu(const std::string& name) {
    if (is_adapter_name(name) || mentions_any(name, "amd.com intel.com compute-domain")) return false;
    return mentions_any(name, "gpu") || name.starts_with("nvidia.com/");
}

void add_claimed_devices(const Workload& workload, const Yaml& claim, const Yaml& use,
                         std::vector<DeviceRequest>& requests) {
    const Yaml& source = claim["source"] ? claim["source"] : claim; // as before Kubernetes 1.31
    const std::string& template_name = source["resourceClaimTemplateName"].text;
    const Yaml& spec = template_name.empty() ? workload.named("ResourceClaim", source["resourceClaimName"].text)["spec"]
                                             : workload.named("ResourceClaimTemplate", template_name).at("spec.spec");
    const auto makes_it = [&](const Yaml* domain) {
        return domain->at("spec.channel.resourceClaimTemplate.name").text == template_name;
    };
    if (!spec && !any(workload.objects->of_kind("ComputeDomain", workload.space), makes_it))
        requests.push_back({.place = use.place()});
    for (const Yaml& request : spec.at("devices.requests").items) {
        if (use["request"] && split(use["request"].text, "/").front() != request["name"].text) continue;
        const Yaml& exactly = request["exactly"] ? request["exactly"] : request;
        requests.push_back({.name = exactly["deviceClassName"].text,
                            .count = &exactly["count"],
                            .takes_all = exactly["allocationMode"].text == "All",
                            .place = exactly["count"] ? exactly["count"].place() : exactly.place()});
    }
}

std::vector<DeviceRequest> devices_asked_for(const Workload& workload, const PodRole& role, const Yaml& container) {
    std::vector<DeviceRequest> requests;
    const Yaml& resources = container["resources"];
    for (const Yaml* table : {&resources["limits"], &resources["requests"]})
        for (const Yaml& entry : table->items) {
            const bool is_repeated = table->key == "requests" && resources["limits"][entry.key];
            if (has_text(entry.key, "/") && entry && entry.text != "0" && !is_repeated)
                requests.push_back({.name = entry.key, .count = &entry, .place = entry.place()});
        }
    for (const Yaml& use : resources["claims"].items)
        add_claimed_devices(workload, item_named(role.spec()["resourceClaims"], use["name"].text), use, requests);
    return requests;
}

GpuGrant gpus_among(const std::vector<DeviceRequest>& requests) {
    GpuGrant gpus{.given = Given::no};
    for (const DeviceRequest& request : requests) {
        const bool is_counted =
            is_counted_gpu(request.name) || is_one_of(request.name, {"gpu.nvidia.com", "mig.nvidia.com"});
        if (is_counted && request.takes_all) return {.place = request.place};
        if (is_counted)
            gpus = {.count = gpus.count.value_or(0) + count_in(*request.count).value_or(1), .place = request.place};
        else if (gpus.given == Given::no && (request.name.empty() || may_be_gpu(request.name)))
            gpus = {.given = Given::unknown, .place = request.place};
    }
    return gpus;
}

const Yaml& volume_at(const PodRole& role, const Yaml& container, const std::string& path) {
    static const Yaml none;
    const Yaml* mount = first(container["volumeMounts"].items,
                              [&](const Yaml& each) { return words(each["mountPath"].text, "/") == words(path, "/"); });
    return mount != nullptr ? item_named(role.spec()["volumes"], (*mount)["name"].text) : none;
}

bool has_more_networks(const PodRole& role) {
    return any(role.pod_template.at("metadata.annotations").items, [](const Yaml& annotation) {
        return mentions_any(annotation.key, "k8s.v1.cni.cncf.io/networks networking.gke.io/interfaces spidernet.io");
    });
}

Given adapters_among(const std::vector<DeviceRequest>& requests, const PodRole& role, const Yaml& container) {
    const auto is_adapter = [](const DeviceRequest& request) { return is_adapter_name(request.name); };
    if (is_privileged(container) || any(requests, is_adapter)) return Given::yes;
    const auto may_be_adapter = [](const DeviceRequest& request) {
        return !is_counted_gpu(request.name) && !request.name.ends_with(".nvidia.com");
    };
    const bool has_sign = any(requests, may_be_adapter) || has_more_networks(role) || role.is_partial ||
                          volume_at(role, container, "/dev/infiniband") || volume_at(role, container, "/dev") ||
                          item_named(container["env"], "NVIDIA_MOFED");
    return has_sign ? Given::unknown : Given::no;
}

/// Nothing if a container has no limit.
std::optional<std::uint64_t> memory_of_pod(const Yaml& spec) {
    if (const Yaml& whole = spec.at("resources.limits.memory")) return quantity_in(whole);
    std::uint64_t sum = 0;
    for (const Yaml& container : spec["containers"].items) {
        const std::optional<std::uint64_t> limit = quantity_in(container.at("resources.limits.memory"));
        if (!limit || *limit == 0) return std::nullopt;
        sum += *limit;
    }
    return sum;
}

ShmGrant shm_of(const PodRole& role, const Yaml& container) {
    const Yaml& volume = volume_at(role, container, "/dev/shm");
    const std::optional<std::uint64_t> memory = memory_of_pod(role.spec());
    if (volume.at("emptyDir.medium").text == "Memory") {
        const Yaml& limit = volume.at("emptyDir.sizeLimit");
        const std::optional<std::uint64_t> bytes = quantity_in(limit);
        if (bytes > 0U && (!memory || bytes < memory)) return {.bytes = bytes, .place = limit.place()};
    } else if (volume) {
        return {.given = volume.at("hostPath.path").text.starts_with("/dev/shm") ? Given::yes : Given::unknown};
    } else if (role.spec()["hostIPC"].truth() == true || volume_at(role, container, "/dev")) {
        return {};
    } else if (!role.has_shm) {
        return {.given = role.is_partial ? Given::unknown : Given::no};
    }
    if (!memory) return {.given = Given::unknown}; // as much as the node has
    return {.bytes = memory, .place = container.at("resources.limits.memory").place()};
}

NetworkKind network_of(const PodRole& role) {
    if (role.spec()["hostNetwork"].truth() == true) return NetworkKind::host;
    return has_more_networks(role) || role.is_partial ? NetworkKind::other : NetworkKind::pod;
}

} // namespace

bool is_privileged(const Yaml& container) { return container.at("securityContext.privileged").truth() == true; }

ContainerSpec grants_of(const Workload& workload, const PodRole& role, const Yaml& container) {
    const std::vector<DeviceRequest> requests = devices_asked_for(workload, role, container);
    const auto locks_memory = [](const std::string& name) { return name.ends_with("IPC_LOCK") || name == "ALL"; };
    ContainerSpec spec{.runtime = Runtime::kubernetes,
                       .place = container.place(),
                       .gpus = gpus_among(requests),
                       .adapters = adapters_among(requests, role, container),
                       .network = network_of(role),
                       .shm = shm_of(role, container),
                       .has_own_limits = true,
                       .may_lock_memory =
                           is_privileged(container) ||
                           any(texts_in(container.at("securityContext.capabilities.add")), locks_memory)};
    if (workload.roles.size() > 1) spec.name = sformat("the {}'s container", role.name);
    // A claim may bring an interface with its adapter.
    if (spec.network == NetworkKind::pod && spec.adapters != Given::no && container.at("resources.claims"))
        spec.network = NetworkKind::other;
    const bool may_see_gpus =
        role.is_partial || is_privileged(container) || item_named(container["env"], "NVIDIA_VISIBLE_DEVICES");
    if (spec.gpus.given == Given::no && may_see_gpus) spec.gpus.given = Given::unknown;
    return spec;
}

bool asks_for_gpus(const Workload& workload, const PodRole& role, const Yaml& container) {
    return gpus_among(devices_asked_for(workload, role, container)).given != Given::no;
}

bool asks_for_gpus(const Workload& workload, const PodRole& role) {
    return any(role.spec()["containers"].items,
               [&](const Yaml& container) { return asks_for_gpus(workload, role, container); });
}

bool asks_for_other_accelerators(const PodRole& role) {
    return any(role.spec()["containers"].items, [](const Yaml& container) {
        return any(container.at("resources.limits").items, [](const Yaml& limit) {
            return mentions_any(limit.key, "amd.com/gpu gpu.intel.com /neuron /tpu habana.ai/ /ascend");
        });
    });
}

int gpus_of_role(const Workload& workload, const PodRole& role) {
    int most = 0;
    for (const Yaml& container : role.spec()["containers"].items)
        most = std::max(most, gpus_among(devices_asked_for(workload, role, container)).count.value_or(0));
    return most;
}

Strings machine_types_of(const PodRole& role) {
    const Yaml& terms =
        role.spec().at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    Strings types;
    for (const std::string& label :
         words("node.kubernetes.io/instance-type beta.kubernetes.io/instance-type node.coreweave.cloud/type "
               "cloud.google.com/gke-accelerator nvidia.com/gpu.product gpu.nvidia.com/model")) {
        if (const Yaml& value = role.spec()["nodeSelector"][label]) add_once(types, value.text);
        if (terms.items.size() != 1) continue; // any of several terms or values will do
        for (const Yaml& match : terms.items.front()["matchExpressions"].items)
            if (match["key"].text == label && match["operator"].text == "In" && match["values"].items.size() == 1)
                add_once(types, match["values"].items.front().text);
    }
    return types;
}

} // namespace preflight
