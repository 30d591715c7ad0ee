#pragma once

#include <array>

#include "base/text.h"
#include "base/version.h"

namespace preflight {

/// Everything in which NCCL's releases differ. The defaults are 2.18's; release.cpp has the table of changes.
struct ReleaseBehaviour {
    // Configuration
    bool reads_conf_file_variable = false;
    bool home_from_environment = false; ///< otherwise from the passwd entry
    bool strips_carriage_return = false;
    bool has_env_plugin = false;
    bool trims_debug_level = false;
    bool word_means_default = false; ///< for a number; before, a value without digits was 0
    Strings decimal_variables;       ///< anything but a plain decimal number leaves the default
    Strings typed_switches;          ///< these take "true" as well

    // Interfaces
    bool needs_running_interface = false;
    bool avoids_libvirt_bridge = false;
    bool inverts_ipv4_subnet_test = false;
    bool empty_port_means_any = false; ///< in "name:"; before, it meant port 0

    // InfiniBand and RoCE
    std::size_t most_ports = 16;
    bool chooses_gid = false;
    bool gid_range_needs_length = false; ///< without it NCCL crashes
    bool unreadable_gid_is_fatal = true;
    bool crosses_ib_routers = false;
    bool obeys_grh_required = false; ///< a port's flag; without the header, such a port refuses to connect
    Strings peer_memory = {"/sys/kernel/mm/memory_peers/nv_mem", "/sys/kernel/mm/memory_peers/nvidia-peermem"};

    // Network plugins
    int oldest_plugin_api = 4;
    int newest_plugin_api = 6;
    bool plugin_name_is_file = false;
    bool plugin_file_needs_lib_name = false;
    bool plugin_lists = false;
    bool plugin_none = false;

    // Tuners and profilers; 0 if there are none
    int oldest_tuner_api = 1;
    int newest_tuner_api = 0;
    int newest_profiler_api = 0;

    // Shared memory
    std::uint64_t proxy_pool = 4'194'656;
    bool cumem_by_default = false;
    bool has_cumem_host = false;
    bool cumem_host_by_default = false;
    bool connects_lazily = false;

    // The topology graph
    int most_topology_elements = 1024;
    bool fuses_gen5_switches = false;
    bool follows_switch_links = false;
    bool merges_ports = false;
    bool p2p_crosses_any_amd_cpu = true;
    bool rates_amd_sockets = false; ///< before, the link between them had no limit
    bool rates_recent_intel_sockets = false;
    bool has_c2c_paths = false; ///< before, a link to a Grace CPU counted as NVLink
    bool has_p2c_paths = false;
    bool p2c_only_to_best_adapters = false;
    bool gpudirect_over_c2c = false; ///< by default, as is the next
    bool pxn_over_c2c = false;
    bool pxn_spares_p2c = false;
    bool pxn_needs_gpudirect = false;
    bool keeps_adapters_on_one_node = false;
    bool deals_adapters_by_remainder = false;
    bool shm_between_islands = false;

    // Ranks and NVLS
    bool opens_hidden_gpus = true; ///< it asks NVML also about GPUs that CUDA_VISIBLE_DEVICES hides
    bool runs_on_mig = false;
    bool can_share_gpu = false;
    int fewest_nvls_gpus = 3;
    int most_slots_each = 1; ///< multicast groups of one communicator on a node
    bool has_mnnvl = false;
    bool mnnvl_needs_imex = false; ///< otherwise it falls back to the network
    bool mnnvl_needs_p2p = false;
    bool nvls_needs_two_heads = false;
    bool nvls_needs_every_gpu_linked = false; ///< otherwise NCCL goes on without it
    bool rings_have_nvls_channels = true;
    bool needs_limited_stack = true;

    // The model of costs. Blackwell's ceilings are GB/s for one channel: on one node, on two and on more.
    bool rates_nvls_by_heads = false;
    std::array<double, 3> blackwell_ring_ll128 = {73.4, 73.4, 73.4};
    std::array<double, 3> blackwell_tree_ll128 = {73.4, 73.4, 58};
    std::array<double, 3> blackwell_tree = {77.4, 82.8, 72};
    std::array<double, 3> blackwell_nvls_tree = {0, 96, 43.8};

    // Enumerated values
    Strings algorithms = {"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree"};
    Strings protocols = {"LL", "LL128", "Simple"};
    bool strict_algorithms = false; ///< an unknown word is fatal, and there is no falling back to Ring
    Strings path_levels = {"LOC", "NVL", "NVB", "PIX", "PXB", "PXN", "PHB", "SYS"};
    Strings debug_levels = {"VERSION", "WARN", "INFO", "ABORT", "TRACE"};
};

/// The last release whose source was read. The rules for later ones come from their libraries, or are assumed.
inline constexpr Version newest_source{2, 30, 7};
/// The last release that the table has been compared with.
inline constexpr Version newest_examined{2, 32, 7};

/// An older release gets the oldest rules, and a newer one the newest.
ReleaseBehaviour behaviour_of(Version release);

} // namespace preflight
