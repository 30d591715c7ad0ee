// What this NCCL release will choose, given the facts. It looks at nothing else.
#pragma once

#include "job/environment.h"
#include "job/rendezvous.h"
#include "plan/gpus.h"
#include "plan/graph/routes.h"
#include "plan/multicast.h"
#include "plan/network.h"
#include "plan/sockets.h"

namespace preflight {

enum class GpuDirect { none, peer_memory, dma_buf };

/// How the ranks of one node reach each other.
struct LocalPaths {
    Fact<bool> p2p; ///< between every pair
    Fact<bool> cumem;
    Fact<bool> cumem_host; ///< host buffers come from CUDA, not from /dev/shm
};

/// The ports nearest to the job's GPUs. plan/rails.h has the rules.
struct Rails {
    std::vector<Port> in_use;   ///< those that NCCL will use
    std::vector<Port> active;   ///< from sysfs alone, so that it needs no libibverbs
    std::vector<Port> inactive; ///< those that are not active, and that the GPUs need
};

/// It points into the facts from which it was made.
struct Plan {
    Fact<const Resolution*> libraries;
    Fact<Version> release; ///< if it is unknown, the behaviour is that of the newest source
    ReleaseBehaviour behaviour;
    Settings settings;
    Shape shape;
    std::optional<Rendezvous> rendezvous;
    Fact<GpuPlan> gpus;
    Fact<SocketPlan> sockets;
    Fact<NetworkPlan> network;
    Fact<GpuDirect> gpudirect; ///< what the drivers offer; the routes say where it is used
    PciTree tree;
    Fact<Rails> rails;
    Fact<Routes> routes;
    LocalPaths local;
    Fact<NvlsPlan> nvls;
    bool outgrows_node = false; ///< no count of nodes is given, but the framework's ranks are more than the GPUs here

    /// Null if the job loads none. Throws Unknown if that could not be found out.
    const NcclLibrary* nccl() const;
    /// The CUDA version that it was built for, or else a recent one.
    Version cuda_build() const;
    /// As stated, else one for each visible GPU.
    int local_ranks() const;
    /// In the whole job. An unknown number of nodes counts as one.
    std::int64_t total_ranks() const;
    /// Whether every local rank's GPU is visible here. A launcher may show each rank only its own.
    bool sees_every_rank() const;
    /// How many ranks each of Routes::islands has. If they are not known, all ranks count as one island.
    std::vector<int> island_sizes() const;
    /// Whether NCCL has been told to accept several ranks on one GPU, and can.
    bool lets_ranks_share_gpu() const;
    /// The GPUs whose rails matter. Without a driver, one GPU of no known place, to which every port is as near.
    const std::vector<JobGpu>& networked_gpus() const;
    bool has_other_nodes() const { return shape.spans_nodes() || outgrows_node; }
    /// Several nodes, or one whose ranks have no other way to each other.
    bool uses_network() const;
    /// Whether the job is known to send nothing over the network.
    bool stays_on_node() const { return shape.one_node() && !uses_network(); }
    /// Whether a connection is made at its first use, and not all of them at the start.
    bool connects_lazily() const;
    /// Whether NVLink reaches the job's other nodes, and whether NCCL will try to use it.
    bool has_nvlink_between_nodes() const;
    bool uses_mnnvl() const;
    /// Whether it then takes the whole job for one node.
    bool joins_nodes_by_nvlink() const;
};

Plan make_plan(const Facts& facts);
/// For facts without hardware: what NCCL would choose on any sound node that has, or has not, multicast switches.
Plan make_plan_for_any_node(const Facts& facts, bool has_multicast);

/// What the drivers offer for this port.
GpuDirect gpudirect_of(const Port& port, const Facts& facts, const Plan& plan);
/// The newest CUDA that the loaded driver supports.
Version driver_api(const Facts& facts);

} // namespace preflight
