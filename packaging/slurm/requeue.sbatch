#!/bin/bash
# Usage: sbatch requeue.sbatch train.py [ARGUMENT...]
# As train.sbatch, but a job that is given a broken node goes back into the queue without it, up to three times.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# shellcheck disable=SC2016 # each node expands it
bad=$(srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 sh -c \
    'ncclpreflight --context prolog --quiet --fail-exit node=10 >&2; [ $? != 10 ] || echo "bad $SLURMD_NODENAME"' |
    sed -n 's/^bad //p' | paste -sd,)
if [ -n "$bad" ]; then
    job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
    excluded=$(squeue --noheader --jobs="$job" --format=%x)
    # The job's comment keeps the count, since Slurm's own also counts restarts for other reasons.
    comment=$(squeue --noheader --jobs="$job" --format=%k | sed 's/^(null)$//')
    [[ $comment != *'[broken '*'[broken '*'[broken '* ]] || { echo "giving up: $bad is broken too"; exit 1; }
    echo "requeueing without $bad"
    trap '' TERM # the requeue ends this script, and only a job that is pending can be changed
    scontrol requeue "$job"
    scontrol update jobid="$job" excnodelist="${excluded:+$excluded,}$bad" comment="${comment}[broken $bad]"
    exit 1
fi

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" ncclpreflight --apply -- \
    torchrun --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "$SLURM_GPUS_ON_NODE" \
    --rdzv-backend c10d --rdzv-endpoint "$first_node:29400" --rdzv-id "$SLURM_JOB_ID" "$@"
