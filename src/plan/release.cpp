#include "plan/release.h"

#include "base/lists.h"

namespace preflight {

ReleaseBehaviour behaviour_of(Version release) {
    ReleaseBehaviour r;
    const auto from = [&](int minor, int patch) { return release >= Version{2, minor, patch}; };
    const auto plugin_api = [&](int oldest, int newest) {
        r.oldest_plugin_api = oldest;
        r.newest_plugin_api = newest;
    };

    // clang-format off
    // Read in the source of each tag.
    if (from(18, 5)) { r.most_ports = 32; }
    if (from(19, 1)) { plugin_api(5, 7); r.cumem_by_default = true; }
    if (from(20, 3)) { plugin_api(5, 8); r.proxy_pool = 5'767'520; }
    if (from(21, 5)) { r.proxy_pool = 7'340'384; r.chooses_gid = true; r.gid_range_needs_length = true;
                       r.plugin_name_is_file = true; r.has_mnnvl = true; }
    if (from(22, 3)) { r.connects_lazily = true; r.most_slots_each = 2;
                       r.peer_memory.back() = "/sys/kernel/mm/memory_peers/nv_mem_nc"; }
    if (from(23, 4)) { r.proxy_pool = 10'486'112; r.reads_conf_file_variable = true; r.has_cumem_host = true;
                       r.gid_range_needs_length = false; r.p2p_crosses_any_amd_cpu = false;
                       r.peer_memory.emplace_back("/sys/module/nvidia_peermem"); r.algorithms.emplace_back("PAT"); }
    if (from(24, 3)) { plugin_api(5, 9); r.proxy_pool = 14'156'128; r.cumem_host_by_default = true;
                       r.strict_algorithms = true; }
    if (from(25, 1)) { r.proxy_pool = 31'850'880; }
    if (from(26, 2)) { plugin_api(6, 10); r.proxy_pool = 33'030'528; r.path_levels.emplace_back("C2C");
                       r.unreadable_gid_is_fatal = false; }
    if (from(27, 3)) { r.plugin_lists = true; r.plugin_file_needs_lib_name = true; r.mnnvl_needs_imex = true;
                       r.path_levels.emplace_back("P2C"); }
    if (from(27, 5)) { r.plugin_file_needs_lib_name = false; }
    if (from(28, 3)) { plugin_api(6, 11); r.proxy_pool = 34'210'176; r.needs_running_interface = true;
                       r.avoids_libvirt_bridge = true; r.plugin_none = true; r.needs_limited_stack = false; }
    if (from(28, 7)) { r.has_env_plugin = true; r.fewest_nvls_gpus = 2; }
    if (from(29, 2)) { r.inverts_ipv4_subnet_test = true; }
    if (from(30, 3)) { plugin_api(6, 12); r.inverts_ipv4_subnet_test = false; r.home_from_environment = true;
                       r.strips_carriage_return = true; r.can_share_gpu = true; 
                       r.typed_switches = {"NCCL_WARN_ENABLE_DEBUG_INFO", "NCCL_SET_THREAD_NAME", "NCCL_PARAM_DUMP_ALL"}; }
    if (from(30, 7)) { r.empty_port_means_any = true; r.trims_debug_level = true; }
    if (from(22, 3)) { r.crosses_ib_routers = true; }
    if (from(30, 7)) { r.obeys_grh_required = true; }

    // The topology graph, read in the source too.
    if (from(19, 1)) { r.rates_amd_sockets = true; }
    if (from(20, 3)) { r.fuses_gen5_switches = true; r.merges_ports = true; }
    if (from(21, 5)) { r.most_topology_elements = 256; }
    if (from(22, 3)) { r.follows_switch_links = true; }
    if (from(26, 2)) { r.rates_recent_intel_sockets = true; r.has_c2c_paths = true; }
    if (from(27, 3)) { r.has_p2c_paths = true; r.gpudirect_over_c2c = true; r.mnnvl_needs_p2p = true; }
    if (from(27, 6)) { r.pxn_spares_p2c = true; }
    if (from(28, 3)) { r.pxn_over_c2c = true; r.nvls_needs_two_heads = true; r.rings_have_nvls_channels = false; }
    if (from(28, 7)) { r.keeps_adapters_on_one_node = true; }
    if (from(29, 2)) { r.p2c_only_to_best_adapters = true; }
    if (from(30, 3)) { r.pxn_needs_gpudirect = true; r.shm_between_islands = true; }
    if (from(30, 7)) { r.deals_adapters_by_remainder = true; }
    if (from(31, 2)) { r.deals_adapters_by_remainder = false; r.shm_between_islands = false;
                       r.nvls_needs_every_gpu_linked = true; }

    // The model of costs, likewise.
    if (from(28, 3)) { r.rates_nvls_by_heads = true; r.blackwell_tree = {70, 42.8, 24};
                       r.blackwell_tree_ll128 = {55.6, 31.67, 20}; }
    if (from(28, 7)) { r.blackwell_ring_ll128 = {73.4, 34.6, 73.4}; }
    if (from(29, 2)) { r.blackwell_ring_ll128 = {40, 40, 40}; }
    if (from(30, 3)) { r.blackwell_nvls_tree = {0, 96, 80}; }

    // The tuner's and the profiler's interfaces, likewise.
    if (from(19, 1)) { r.newest_tuner_api = 1; }
    if (from(21, 5)) { r.newest_tuner_api = 2; r.oldest_tuner_api = 2; }
    if (from(22, 3)) { r.newest_tuner_api = 3; }
    if (from(23, 4)) { r.newest_profiler_api = 1; }
    if (from(24, 3)) { r.newest_tuner_api = 4; r.newest_profiler_api = 2; }
    if (from(26, 2)) { r.newest_profiler_api = 3; }
    if (from(27, 3)) { r.newest_profiler_api = 4; }
    if (from(28, 3)) { r.newest_tuner_api = 5; r.newest_profiler_api = 5; }
    if (from(29, 2)) { r.newest_profiler_api = 6; }
    if (from(30, 3)) { r.newest_tuner_api = 6; }

    // Seen in the libraries' answers, strings and debug information.
    if (from(32, 3)) { r.word_means_default = true; r.debug_levels.emplace_back("ATTN");
                       r.proxy_pool = 68'420'264; r.most_slots_each = 1;
                       r.opens_hidden_gpus = false; r.runs_on_mig = true; }
    if (from(32, 7)) { r.proxy_pool = 73'138'856; r.decimal_variables = {"NCCL_IB_GID_INDEX", "NCCL_IB_ROCE_VERSION_NUM"}; }

    // Assumed from the library's symbols.
    if (from(32, 7)) { append(r.typed_switches, {"NCCL_IB_ECE_ENABLE", "NCCL_GDR_FLUSH_DISABLE", "NCCL_IB_USE_INLINE",
                                                 "NCCL_IB_WARN_RAIL_LOCAL"}); }
    // clang-format on
    return r;
}

} // namespace preflight
