// What a container's line, a compose service or a pod gives the job. The defaults take nothing away from the host.
#pragma once

#include "base/text.h"

namespace preflight {

/// It decides the words of a fix.
enum class Runtime { docker, podman, compose, kubernetes, enroot, apptainer, other };

/// `no` is an absence, which a site can fill. `unknown` is a sign that could not be read, such as a computed option.
enum class Given { yes, no, unknown };

enum class NetworkKind {
    host,
    bridge, ///< its own eth0, which no other host can reach
    pod,    ///< its own eth0, which the other pods can reach
    other,  ///< an overlay, or further interfaces whose names are not known
};

struct GpuGrant {
    Given given = Given::yes;
    std::optional<int> count; ///< none: all that the host's process has
    std::vector<int> numbers; ///< as nvidia-smi has them on the host, if they are named
    std::string place;
};

struct ShmGrant {
    static constexpr std::uint64_t usual_bytes = 64 << 20;

    /// `no`: the runtime's usual size.
    Given given = Given::yes;
    std::optional<std::uint64_t> bytes; ///< none: the host's own
    std::string place;
};

/// A place is where that was said. If it is empty, the container's own place stands for it.
struct ContainerSpec {
    Runtime runtime = Runtime::other;
    std::string name = "the container"; ///< for people, as in "the Worker's container"
    std::string place;
    GpuGrant gpus;
    Given adapters = Given::yes; ///< RDMA or EFA devices
    NetworkKind network = NetworkKind::host;
    ShmGrant shm;
    bool has_own_limits = false; ///< those of a daemon, which are unknown but for the next two
    bool may_lock_memory = false;
    std::optional<std::uint64_t> memlock;
    bool is_tried_on_snapshot = false; ///< if that was taken in a container, it describes the image

    std::string place_or_own(const std::string& part) const { return part.empty() ? place : part; }
};

} // namespace preflight
