#!/bin/bash
# Usage: sbatch train.sbatch train.py [ARGUMENT...]
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
set -euo pipefail
first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)

# Without --kill-on-bad-exit, the other nodes would wait at the rendezvous for one that said no-go.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" ncclpreflight --apply -- \
    torchrun --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "$SLURM_GPUS_ON_NODE" \
    --rdzv-backend c10d --rdzv-endpoint "$first_node:29400" --rdzv-id "$SLURM_JOB_ID" "$@"
