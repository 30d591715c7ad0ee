#include "facts/job.h"

#include "base/lists.h"

namespace preflight {

bool is_recorded_variable(std::string_view name) {
    const std::string capitals = upper(name);
    const bool secret = any(split(capitals, "_"), [](const std::string& word) {
        return is_one_of(word, {"KEY", "APIKEY", "AUTH", "PASS", "PSK"}) ||
               starts_with_any(word, {"TOKEN", "SECRET", "PASSW", "CREDENTIAL"});
    });
    if (secret) return false;
    // The slips of the prefix are there so that they can be reported.
    if (starts_with_any(capitals, {"NCCL_", "TORCH_NCCL_", "NCLL_", "NCC_", "NCL_", "NNCL_", "NCCCL_"})) return true;
    // clang-format off
    return is_one_of(name, {
        "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "GLOO_SOCKET_IFNAME", "FI_EFA_SET_CUDA_SYNC_MEMOPS", "FI_PROVIDER",
        "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING",
        "RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_RANK", "GROUP_WORLD_SIZE", "NODE_RANK",
        "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RESTART_COUNT",
        "PET_NNODES", "PET_NPROC_PER_NODE", "PET_NODE_RANK", "PET_MASTER_ADDR", "PET_MASTER_PORT", "PET_LOCAL_ADDR",
        "PET_RDZV_BACKEND", "PET_RDZV_ENDPOINT", "PET_STANDALONE",
        "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
        "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_STEP_NUM_NODES", "SLURM_NODEID",
        "SLURM_NTASKS", "SLURM_NTASKS_PER_NODE", "SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE", "SLURM_PROCID",
        "SLURM_LOCALID", "SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_BIND",
        "SLURMD_TRES_BIND",
        "SLURM_RLIMIT_AS", "SLURM_RLIMIT_MEMLOCK", "SLURM_RLIMIT_NOFILE", "SLURM_RLIMIT_NPROC", "SLURM_RLIMIT_STACK"});
    // clang-format on
}

} // namespace preflight
