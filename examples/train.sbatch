#!/bin/bash
#SBATCH --job-name=llama-sft
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=96
#SBATCH --time=12:00:00
# This job has two mistakes, for `ncclpreflight lint` to find.
set -euo pipefail

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export NCCL_DEBUG=WARN
export NCCL_IB_DISABLE=1

srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 8 \
    --node-rank "$SLURM_NODEID" --master-addr "$MASTER_ADDR" --master-port 29500 \
    train.py --model meta-llama/Llama-3.1-70B --epochs "${EPOCHS:-3}"
