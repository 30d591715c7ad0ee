#!/bin/bash
# Usage: pod-guest.sh FOLDER
# In the guest of softroce-vm.sh: loads FOLDER/images.tar and runs each FOLDER/NAME.yaml under `podman kube play`.
# It is a guest because crun 1.8 refuses a host with hybrid cgroups. This is podman's reading of a Pod, not a kubelet's.
set -euo pipefail
# Plain cgroup v1: on v2 with the cgroupfs manager, podman 4.3 fails to start a Pod.
umount /sys/fs/cgroup
for folder in /var/lib /var/tmp /sys/fs/cgroup; do mount -t tmpfs tmpfs $folder; done
for controller in blkio cpu cpuacct cpuset devices freezer memory pids; do
    mkdir /sys/fs/cgroup/$controller
    mount -t cgroup -o $controller cgroup /sys/fs/cgroup/$controller
done
export CONTAINERS_CONF=/mnt/containers.conf CONTAINERS_STORAGE_CONF=/mnt/storage.conf
printf '[storage]\ndriver="vfs"\ngraphroot="/mnt/storage"\nrunroot="/run/storage"\n' >$CONTAINERS_STORAGE_CONF
printf '[engine]\nruntime="crun"\ncgroup_manager="cgroupfs"\nevents_logger="file"\n' >$CONTAINERS_CONF
printf '[network]\nnetwork_config_dir="/mnt/net"\n' >>$CONTAINERS_CONF
podman load --quiet --input "$1/images.tar"

podman run --rm --network=host --device /dev/infiniband registry.example.com/ncclpreflight snapshot | sed 's/^/snapshot: /'
for manifest in "$1"/*.yaml; do
    name=$(basename "$manifest" .yaml)
    install -m 666 /dev/null /mnt/termination-log
    if podman kube play "$manifest" >/dev/null; then
        podman wait "$name-train" | sed "s/^/$name status: /"
        podman logs "$name-train" 2>&1 | sed "s/^/$name output: /"
    fi
    sed "s/^/$name message: /" /mnt/termination-log
done
