// What a finding is about. Causes hide consequences, and advice is proved, by subject.
#pragma once

#include "base/enums.h"
#include "facts/node.h"

namespace preflight {

/// A property of the node or the job as a whole.
enum class Aspect {
    nccl,
    driver,
    architecture,
    cpu_vendor,
    gpu_model,
    gpu_count,
    transport,
    link_layer,
    adapter_count,
    adapter_rate,
    rdma_mtu,
    gid_kind,
    address_family,
    ip_mtu,
    local_ranks,
    job_shape,
    rendezvous,
    host_name,
    paths,
    exchange,
    fabric,
    multicast,
    pcie,
    collectives,
    bandwidth,
    cpus,
    memory,
    shared_memory,
    site,
    rails,
    firmware,
    vbios,
    power_limit,
    kernel,
    link_errors,
    wear,
};
VALUES(Aspect, "nccl", "driver", "architecture", "cpu_vendor", "gpu_model", "gpu_count", "transport", "link_layer",
       "adapter_count", "adapter_rate", "rdma_mtu", "gid_kind", "address_family", "ip_mtu", "local_ranks", "job_shape",
       "rendezvous", "host_name", "paths", "exchange", "fabric", "multicast", "pcie", "collectives", "bandwidth",
       "cpus", "memory", "shared_memory", "site", "rails", "firmware", "vbios", "power_limit", "kernel", "link_errors",
       "wear")

struct Subject {
    enum class Kind { aspect, gpu, nvlinks, port, interface, variable, limit, rank, probe, input };

    Kind kind = Kind::aspect;
    std::string name; ///< empty for all of its kind

    static Subject of(Aspect aspect) { return {Kind::aspect, name_of(aspect)}; }
    static Subject gpu(int index) { return {Kind::gpu, std::to_string(index)}; }
    static Subject nvlinks_of(int gpu_index) { return {Kind::nvlinks, std::to_string(gpu_index)}; }
    static Subject port(std::string port_name) { return {Kind::port, std::move(port_name)}; }
    static Subject interface(std::string interface_name) { return {Kind::interface, std::move(interface_name)}; }
    static Subject variable(std::string variable_name) { return {Kind::variable, std::move(variable_name)}; }
    static Subject limit(Resource resource) { return {Kind::limit, name_of(resource)}; }
    static Subject rank(int number) { return {Kind::rank, std::to_string(number)}; }
    static Subject every(Kind of_kind) { return {of_kind, ""}; }

    bool covers(const Subject& other) const { return kind == other.kind && (name.empty() || name == other.name); }
    bool operator==(const Subject&) const = default;
};
VALUES(Subject::Kind, "aspect", "gpu", "nvlinks", "port", "interface", "variable", "limit", "rank", "probe", "input")

using Subjects = std::vector<Subject>;

/// As a waiver may name it: "gpu 3", "mlx5_3:1", "NCCL_ALGO".
std::string subject_text(const Subject& subject);

} // namespace preflight
