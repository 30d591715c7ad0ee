#!/bin/bash
# Usage: slurm-node.sh LAB BINARY
# Runs inside a simulated node. Starts its Slurm daemon when a line comes on stdin, and ends when stdin does.
set -euo pipefail
lab=$1
ln -sf "$lab"/*.conf /etc/slurm

mount --bind /proc/.kernel /proc # Slurm follows every process, and the rig's /proc lists only the first ones
install "$2" /usr/bin/ncclpreflight
ip link delete eth0
echo ready
read -r _

if [ "$HOSTNAME" = head ]; then
    mungekey --create --keyfile=/run/munge.key
    munged --force --key-file=/run/munge.key --socket="$lab/munge" --pid-file=/run/munged.pid \
        --log-file="$lab/log/munged" --seed-file=/run/munge.seed
    slurmctld
else
    for gpu in /dev/nvidia[0-9]; do # a number of its own, for the cgroup; major 60 has no driver
        rm "$gpu"
        mknod -m 666 "$gpu" c 60 "${gpu#/dev/nvidia}"
    done
    if [ -e /sys/fs/cgroup/mount-point ]; then
        mount -t tmpfs tmpfs /sys/fs/cgroup
        for controller in devices freezer; do
            mkdir /sys/fs/cgroup/$controller
            mount -t cgroup -o $controller cgroup /sys/fs/cgroup/$controller
        done
    fi
    mkdir -p /run/slurmd
    slurmd
fi
echo started
read -r _ || true
