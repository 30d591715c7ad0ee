#include "nccl/variables.h"

#include <bit>

#include <map>

#include "base/lists.h"

namespace preflight {
namespace {

struct VariableRow {
    std::string_view names;
    Variable variable;
};

constexpr VariableRow variable_rows[] = {
    {"NCCL_NVLS_ENABLE",
     {.reader = Reader::nccl,
      .agreement = Agreement::will_hang,
      .usual = 2,
      .meets_hardware = true,
      .safe_when_off = true,
      .cost = "large all-reduces get slower"}},
    {"NCCL_MNNVL_ENABLE",
     {.reader = Reader::nccl,
      .agreement = Agreement::may_hang,
      .usual = 2,
      .meets_hardware = true,
      .cost = "the nodes talk over the much slower network"}},
    {"NCCL_IB_DISABLE",
     {.reader = Reader::nccl,
      .agreement = Agreement::will_hang,
      .usual = 0,
      .steers_network = true,
      .meets_hardware = true,
      .dead_end = true}},
    {"NCCL_P2P_DISABLE NCCL_SHM_DISABLE",
     {.reader = Reader::nccl,
      .type = ValueType::exactly_one,
      .agreement = Agreement::may_hang,
      .usual = 0,
      .meets_hardware = true,
      .dead_end = true}},
    {"NCCL_PXN_DISABLE", {.reader = Reader::nccl, .agreement = Agreement::may_hang, .usual = 0}},
    {"NCCL_IB_GID_INDEX",
     {.reader = Reader::nccl,
      .usual = -1,
      .steers_network = true,
      .meets_hardware = true,
      .cost = "right only while the GID table keeps its layout"}},
    {"NCCL_IB_QPS_PER_CONNECTION", {.reader = Reader::nccl, .agreement = Agreement::will_hang}},
    {"NCCL_ALGO NCCL_PROTO", {.reader = Reader::nccl, .type = ValueType::text, .agreement = Agreement::will_hang}},
    {"NCCL_COMM_ID",
     {.reader = Reader::nccl,
      .type = ValueType::text,
      .agreement = Agreement::will_hang,
      .steers_network = true,
      .meets_hardware = true}},
    {"NCCL_NET NCCL_NET_PLUGIN",
     {.reader = Reader::nccl,
      .type = ValueType::text,
      .agreement = Agreement::may_hang,
      .steers_network = true,
      .meets_hardware = true}},
    {"NCCL_GRAPH_FILE",
     {.reader = Reader::nccl, .type = ValueType::text, .agreement = Agreement::may_hang, .meets_hardware = true}},
    {"NCCL_SOCKET_FAMILY NCCL_IB_ADDR_FAMILY",
     {.reader = Reader::nccl,
      .type = ValueType::address_family,
      .agreement = Agreement::may_hang,
      .steers_network = true,
      .meets_hardware = true}},
    {"NCCL_IB_ROCE_VERSION_NUM",
     {.reader = Reader::nccl, .agreement = Agreement::may_hang, .steers_network = true, .meets_hardware = true}},
    {"NCCL_COLLNET_ENABLE NCCL_CROSS_NIC NCCL_P2P_PXN_LEVEL NCCL_OOB_NET_ENABLE "
     "NCCL_SYM_TMA_ENABLE NCCL_PAT_ENABLE NCCL_MAX_CTAS NCCL_MAX_NCHANNELS NCCL_MAX_P2P_NCHANNELS "
     "NCCL_MIN_CTAS NCCL_MIN_NCHANNELS NCCL_MIN_P2P_NCHANNELS NCCL_NCHANNELS_PER_NET_PEER "
     "NCCL_NVLSTREE_MAX_CHUNKSIZE NCCL_NVLS_CHUNKSIZE NCCL_NVLS_NCHANNELS NCCL_P2P_NET_CHUNKSIZE "
     "NCCL_P2P_NVL_CHUNKSIZE NCCL_P2P_PCI_CHUNKSIZE NCCL_SYM_CTAS NCCL_UNPACK_DOUBLE_NCHANNELS",
     {.reader = Reader::nccl, .agreement = Agreement::may_hang}},
    {"NCCL_BUFFSIZE NCCL_RUNTIME_CONNECT",
     {.reader = Reader::nccl, .agreement = Agreement::will_hang, .meets_hardware = true}},
    {"NCCL_CUMEM_ENABLE", {.reader = Reader::nccl, .agreement = Agreement::may_hang, .meets_hardware = true}},
    {"NCCL_SOCKET_IFNAME NCCL_IB_HCA NCCL_IB_ADDR_RANGE NCCL_TOPO_FILE NCCL_CONF_FILE",
     {.reader = Reader::nccl, .type = ValueType::text, .meets_hardware = true}},
    {"NCCL_CUMEM_HOST_ENABLE NCCL_DMABUF_ENABLE", {.reader = Reader::nccl, .meets_hardware = true}},
    {"LD_LIBRARY_PATH LD_PRELOAD", {.reader = Reader::system, .type = ValueType::text, .meets_hardware = true}},
    {"NCCL_P2P_LEVEL NCCL_NET_GDR_LEVEL",
     {.reader = Reader::nccl, .type = ValueType::path_level, .meets_hardware = true}},
    {"NCCL_DEBUG", {.reader = Reader::nccl, .type = ValueType::debug_level}},
    {"NCCL_SOCKET_MAGIC", {.reader = Reader::nccl, .type = ValueType::secret}},
    {"NCCL_IB_TIMEOUT NCCL_RAS_TIMEOUT_FACTOR", {.reader = Reader::nccl, .dead_end = true}},
    {"NCCL_GDR_FLUSH_DISABLE NCCL_GRAPH_HELPER_DISABLE NCCL_NVB_DISABLE NCCL_NVTX_DISABLE "
     "NCCL_P2P_DIRECT_DISABLE",
     {.reader = Reader::nccl, .usual = 0}},
    {"NCCL_CTA_POLICY NCCL_DEBUG_FILE NCCL_DEBUG_SUBSYS NCCL_DEBUG_TIMESTAMP_FORMAT "
     "NCCL_DEBUG_TIMESTAMP_LEVELS NCCL_ENV_PLUGIN NCCL_GRAPH_DUMP_FILE NCCL_LAUNCH_MODE "
     "NCCL_NETDEVS_POLICY NCCL_NET_MERGE_LEVEL NCCL_OOB_NET_IFNAME NCCL_PROFILER_PLUGIN NCCL_PROXY_CPUSET "
     "NCCL_RAS_ADDR NCCL_SHM_MEMCPY_MODE NCCL_TOPO_DUMP_FILE "
     "NCCL_IBVERBS_LIB NCCL_HOSTID NCCL_NET_FORCE_MERGE NCCL_NO_CACHE "
     "NCCL_PROXY_PROFILE NCCL_SYM_KERNEL NCCL_THREAD_THRESHOLDS",
     {.reader = Reader::nccl, .type = ValueType::text}},
    {"NCCL_ALLOC_P2P_NET_LL_BUFFERS NCCL_CGA_CLUSTER_SIZE NCCL_CHECK_POINTERS NCCL_CHUNK_SIZE "
     "NCCL_COLLNET_NODE_THRESHOLD NCCL_COMM_BLOCKING NCCL_COMM_SHRINK_SHARE_RESOURCES "
     "NCCL_COMM_SPLIT_SHARE_RESOURCES NCCL_CONNECT_ROUND_MAX_PEERS NCCL_CREATE_THREAD_CONTEXT "
     "NCCL_GDRCOPY_ENABLE NCCL_GDRCOPY_FIFO_ENABLE "
     "NCCL_GDRCOPY_FLUSH_ENABLE NCCL_GDRCOPY_SYNC_ENABLE NCCL_GIN_COUNTER_POOL_SIZE NCCL_GIN_ENABLE "
     "NCCL_GIN_ERROR_QUERY_SEC NCCL_GIN_GDAKI_NIC_HANDLER NCCL_GIN_GDAKI_QP_DEPTH NCCL_GIN_NCONTEXTS "
     "NCCL_GIN_PROXY_QUEUE_SIZE NCCL_GIN_SIGNAL_POOL_SIZE NCCL_GIN_TYPE NCCL_GRAPH_DUMP_FILE_RANK "
     "NCCL_GRAPH_MIXING_SUPPORT NCCL_GRAPH_REGISTER NCCL_GROUP_CUDA_STREAM NCCL_IB_ADAPTIVE_ROUTING "
     "NCCL_IB_AR_THRESHOLD NCCL_IB_DATA_DIRECT NCCL_IB_ECE_ENABLE NCCL_IB_FIFO_TC NCCL_IB_MERGE_NICS "
     "NCCL_IB_MERGE_VFS NCCL_IB_MQP_RETRY_ALL NCCL_IB_MQP_RETRY_CNT NCCL_IB_MQP_RETRY_SLEEP_MSEC "
     "NCCL_IB_PCI_RELAXED_ORDERING NCCL_IB_PKEY NCCL_IB_RETRY_CNT NCCL_IB_RETURN_ASYNC_EVENTS "
     "NCCL_IB_ROUTABLE_FLID_GID_INDEX NCCL_IB_SL NCCL_IB_SPLIT_DATA_ON_QPS NCCL_IB_TC NCCL_IB_USE_INLINE "
     "NCCL_IB_WARN_RAIL_LOCAL NCCL_IGNORE_CPU_AFFINITY NCCL_IGNORE_DISABLED_P2P NCCL_L1_SHARED_MEMORY_CARVEOUT "
     "NCCL_LAUNCH_ORDER_IMPLICIT NCCL_LAUNCH_RACE_FATAL NCCL_LEGACY_CUDA_REGISTER NCCL_LL128_BUFFSIZE "
     "NCCL_LL128_C2C NCCL_LL128_NTHREADS NCCL_LL_BUFFSIZE NCCL_LOCAL_REGISTER NCCL_MAX_NRINGS "
     "NCCL_MEM_SYNC_DOMAIN NCCL_MIN_NRINGS NCCL_MNNVL_CLIQUE_ID NCCL_MNNVL_RAIL_PER_HOST "
     "NCCL_MNNVL_SCATTER_NETS_ENABLE NCCL_MNNVL_UUID NCCL_NET_DISABLE_INTRA NCCL_NET_FORCE_FLUSH "
     "NCCL_NET_GDR_C2C NCCL_NET_GDR_READ NCCL_NET_OPTIONAL_RECV_COMPLETION NCCL_NET_OVERHEAD "
     "NCCL_NET_PLUGIN_REF_COUNT NCCL_NET_SHARED_BUFFERS NCCL_NET_SHARED_COMMS NCCL_NSOCKS_PERTHREAD "
     "NCCL_NTHREADS NCCL_NVB_PRECONNECT NCCL_NVLINK_UTIL_CENTRIC_SCHED_ENABLE NCCL_P2P_LL_THRESHOLD "
     "NCCL_P2P_READ_ENABLE NCCL_P2P_SCHEDULE_GROUP_SIZE NCCL_P2P_USE_CUDA_MEMCPY NCCL_PROGRESS_APPENDOP_FREQ "
     "NCCL_PROXY_APPEND_BATCH_SIZE NCCL_PROXY_DUMP_SIGNAL NCCL_PXN_C2C NCCL_RAS_ENABLE "
     "NCCL_REPORT_CONNECT_PROGRESS NCCL_SET_CPU_STACK_SIZE NCCL_SET_STACK_SIZE NCCL_SET_THREAD_NAME "
     "NCCL_SHM_LOCALITY NCCL_SHM_USE_CUDA_MEMCPY NCCL_SINGLE_PROC_MEM_REG_ENABLE NCCL_SOCKET_INLINE "
     "NCCL_SOCKET_MIN_TASKSIZE NCCL_SOCKET_NTHREADS NCCL_SOCKET_RCVBUF NCCL_SOCKET_RETRY_CNT "
     "NCCL_SOCKET_RETRY_SLEEP_MSEC NCCL_SOCKET_SNDBUF NCCL_TOPO_DUMP_FILE_RANK NCCL_UID_STAGGER_RATE "
     "NCCL_UID_STAGGER_THRESHOLD NCCL_WARN_ENABLE_DEBUG_INFO NCCL_WIN_ENABLE NCCL_WIN_STRIDE "
     "NCCL_WORK_ARGS_BYTES NCCL_WORK_FIFO_BYTES NCCL_CFT_ENABLE NCCL_MULTI_RANK_GPU_ENABLE NCCL_PARAM_DUMP_ALL",
     {.reader = Reader::nccl}},
    {"NCCL_TUNER_PLUGIN",
     {.reader = Reader::nccl, .type = ValueType::text, .agreement = Agreement::may_hang, .meets_hardware = true}},
    {"NCCL_TUNER_CONFIG_PATH NCCL_TUNER_CONFIG_FILE NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE "
     "NCCL_SHIMNET_SHIM_LAYERS OFI_NCCL_PROTOCOL",
     {.reader = Reader::plugin, .type = ValueType::text}},
    {"OFI_NCCL_EAGER_MAX_SIZE", {.reader = Reader::plugin, .type = ValueType::text}},
    {"VLLM_USE_NCCL_SYMM_MEM", {.reader = Reader::framework, .type = ValueType::text}},
    {"NCCL_ASYNC_ERROR_HANDLING TORCH_NCCL_ASYNC_ERROR_HANDLING TORCH_NCCL_TRACE_BUFFER_SIZE TORCH_FR_BUFFER_SIZE "
     "TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC TORCH_NCCL_COORD_CHECK_MILSEC",
     {.reader = Reader::framework}},
    {"NCCL_BLOCKING_WAIT NCCL_DESYNC_DEBUG NCCL_ENABLE_TIMING NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK "
     "TORCH_NCCL_BLOCKING_WAIT TORCH_NCCL_DESYNC_DEBUG TORCH_NCCL_ENABLE_TIMING TORCH_NCCL_AVOID_RECORD_STREAMS "
     "TORCH_NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK TORCH_NCCL_ENABLE_MONITORING TORCH_NCCL_HIGH_PRIORITY "
     "TORCH_NCCL_NAN_CHECK TORCH_NCCL_DUMP_ON_TIMEOUT TORCH_NCCL_CUDA_EVENT_CACHE TORCH_NCCL_RETHROW_CUDA_ERRORS "
     "TORCH_NCCL_PROPAGATE_ERROR TORCH_NCCL_LOG_CPP_STACK_ON_UNCLEAN_SHUTDOWN",
     {.reader = Reader::framework, .type = ValueType::boolean}},
    {"NCCL_AVOID_RECORD_STREAMS TORCH_NCCL_USE_COMM_NONBLOCKING TORCH_DIST_USE_NCCL2 TORCH_DISTRIBUTED_DEBUG "
     "PYTORCH_CUDA_ALLOC_CONF PYTORCH_ALLOC_CONF",
     {.reader = Reader::framework, .type = ValueType::text}},
    {"TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC", {.reader = Reader::framework, .dead_end = true}},
    {"GLOO_SOCKET_IFNAME", {.reader = Reader::framework, .type = ValueType::text, .meets_hardware = true}},
    {"FI_EFA_USE_DEVICE_RDMA FI_EFA_FORK_SAFE FI_EFA_USE_HUGE_PAGE FI_EFA_MR_CACHE_ENABLE",
     {.reader = Reader::system, .type = ValueType::boolean}},
    {"FI_EFA_MTU_SIZE FI_EFA_TX_IOV_LIMIT FI_EFA_RX_IOV_LIMIT FI_EFA_TX_MIN_CREDITS", {.reader = Reader::system}},
    {"FI_EFA_IFACE FI_MR_CACHE_MONITOR FI_LOG_LEVEL RDMAV_FORK_SAFE CUDA_DISABLE_CONTROL",
     {.reader = Reader::system, .type = ValueType::text}},
    {"HOME CUDA_DEVICE_ORDER FI_PROVIDER", {.reader = Reader::system, .type = ValueType::text}},
    {"CUDA_VISIBLE_DEVICES", {.reader = Reader::system, .type = ValueType::text, .names_rank = true}},
    {"CUDA_LAUNCH_BLOCKING FI_EFA_SET_CUDA_SYNC_MEMOPS", {.reader = Reader::system}},
    {"RANK LOCAL_RANK OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_LOCAL_RANK SLURM_PROCID SLURM_LOCALID",
     {.reader = Reader::launcher, .names_rank = true}},
    {"WORLD_SIZE LOCAL_WORLD_SIZE GROUP_RANK GROUP_WORLD_SIZE NODE_RANK MASTER_ADDR MASTER_PORT "
     "TORCHELASTIC_RESTART_COUNT PET_NNODES PET_NPROC_PER_NODE PET_NODE_RANK PET_MASTER_ADDR PET_MASTER_PORT "
     "PET_LOCAL_ADDR PET_RDZV_BACKEND PET_RDZV_ENDPOINT PET_STANDALONE OMPI_COMM_WORLD_SIZE "
     "OMPI_COMM_WORLD_LOCAL_SIZE SLURM_JOB_ID SLURM_STEP_ID SLURM_NNODES SLURM_JOB_NUM_NODES "
     "SLURM_STEP_NUM_NODES SLURM_NODEID SLURM_NTASKS SLURM_NTASKS_PER_NODE SLURM_TASKS_PER_NODE "
     "SLURM_STEP_TASKS_PER_NODE SLURM_GPUS_ON_NODE SLURM_GPUS_PER_TASK SLURM_GPU_BIND SLURM_TRES_BIND "
     "SLURMD_TRES_BIND SLURM_EXPORT_ENV SLURM_RLIMIT_AS SLURM_RLIMIT_MEMLOCK SLURM_RLIMIT_NOFILE "
     "SLURM_RLIMIT_NPROC SLURM_RLIMIT_STACK SLURM_HET_SIZE LWS_GROUP_SIZE LWS_WORKER_INDEX",
     {.reader = Reader::launcher, .type = ValueType::text}},
    {"NCCL_TIMEOUT",
     {.reader = Reader::nobody,
      .instead = "the collective timeout is the framework's, as in init_process_group(timeout=...)"}},
    {"NCCL_SOCKET_TIMEOUT", {.reader = Reader::nobody, .instead = "the rendezvous timeout is the framework's"}},
    {"NCCL_NVLS_TREE_ENABLE", {.reader = Reader::nobody, .instead = "NCCL_ALGO=^NVLSTree leaves that algorithm out"}},
};

const std::map<std::string, const Variable*, std::less<>>& variable_table() {
    static const auto table = [] {
        std::map<std::string, const Variable*, std::less<>> by_name;
        for (const VariableRow& row : variable_rows)
            for (std::string& name : words(row.names, " ")) by_name.emplace(std::move(name), &row.variable);
        return by_name;
    }();
    return table;
}

/// One bit for each letter, in either case. An edit changes two of them at most.
std::uint32_t letters_in(std::string_view name) {
    constexpr unsigned bits = 32;
    std::uint32_t letters = 0;
    for (const char c : name) letters |= 1U << (static_cast<unsigned char>(c) % bits);
    return letters;
}

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
    return any(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

/// New releases and plugins bring names that the table lacks, and they follow NCCL's habits.
Variable guess_from_name(std::string_view name) {
    Variable guess{.dead_end = has_text(name, "TIMEOUT")};
    if (ends_with_any(name, {"_VERSION", "_HOME", "_ROOT", "_DIR", "_PATH", "_PREFIX", "_LIB", "_LIBRARY", "_INCLUDE"}))
        guess.reader = Reader::build;
    if (starts_with_any(name,
                        {"NCCL_FASTRAK_", "NCCL_GPUDIRECTTCPX_", "NCCL_TCPX_", "NCCL_GIB_", "NCCL_SHIMNET_",
                         "NCCL_OFI_", "NCCL_SHARP_", "NCCL_UCX_", "NCCL_PLUGIN_", "NCCL_TUNER_", "NCCL_INSPECTOR_",
                         "NCCL_PROFILE", "NCCL_TESTS_", "NCCL_NET_PLUGIN_", "NCCL_MSCCL", "NCCL_CTRAN_"}))
        guess.reader = Reader::plugin;
    if (name.starts_with("TORCH_")) guess.reader = Reader::framework;
    if (ends_with_any(name, {"_FILE", "_PLUGIN", "_IFNAME", "_FAMILY", "_POLICY", "_MODE", "_LEVEL", "_LEVELS", "_ADDR",
                             "_PATH", "_LIB", "_FORMAT", "_SUBSYS", "_RANGE", "_CPUSET"}))
        guess.type = ValueType::text;
    if (name.starts_with("NCCL_") && (has_text(name, "CHANNELS") || ends_with_any(name, {"CHUNKSIZE", "_CTAS"})))
        guess.agreement = Agreement::may_hang;
    if (name.ends_with("_DISABLE")) guess.usual = 0;
    return guess;
}

bool suggests_secret(const std::string& capitals) {
    return any(split(capitals, "_"), [](const std::string& word) {
        return is_one_of(word, {"KEY", "APIKEY", "AUTH", "PASS", "PSK"}) ||
               starts_with_any(word, {"TOKEN", "SECRET", "PASSW", "CREDENTIAL"});
    });
}

} // namespace

Variable variable_named(std::string_view name) {
    const Variable* const* row = lookup(variable_table(), name);
    return row != nullptr ? **row : guess_from_name(name);
}

bool is_listed_variable(std::string_view name) { return variable_table().contains(name); }

const Strings& listed_nccl_variables() {
    static const Strings names = [] {
        Strings found;
        for (const auto& [name, variable] : variable_table())
            if (variable->reader == Reader::nccl) found.push_back(name);
        return found;
    }();
    return names;
}

bool is_recorded_variable(std::string_view name) {
    if (is_listed_variable(name)) return true;
    const std::string capitals = upper(name);
    // The slips are there so that they can be reported.
    if (capitals.starts_with("CUDA_") && !name_meant(std::string(name), {"CUDA_VISIBLE_DEVICES"}).empty()) return true;
    return starts_with_any(capitals, {"NCCL_", "TORCH_NCCL_", "NCLL_", "NCC_", "NCL_", "NNCL_", "NCCCL_"}) &&
           !suggests_secret(capitals);
}

bool is_variable_name(std::string_view name) {
    return !name.empty() && (name[0] < '0' || name[0] > '9') &&
           upper(name).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
}

std::string name_meant(const std::string& name, const Strings& real_names) {
    if (is_listed_variable(name)) return ""; // another release's, however near it lies to one of this release
    const std::string capitals = upper(name);
    const Strings parts = words(capitals, "_");
    const Strings alike = filtered(real_names, [own = letters_in(name)](const std::string& real) {
        return std::popcount(own ^ letters_in(real)) <= 4;
    });
    for (const std::string& real : alike) { // NCCL_DISABLE_P2P
        const Strings real_parts = words(real, "_");
        if (std::is_permutation(parts.begin(), parts.end(), real_parts.begin(), real_parts.end())) return real;
    }
    constexpr std::size_t short_name = 13; // in which two edits lead to many other names
    std::string closest = nearest(capitals, alike);
    return edit_distance(capitals, closest) <= (name.size() < short_name ? 1U : 2U) ? closest : "";
}

} // namespace preflight
