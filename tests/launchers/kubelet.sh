#!/bin/bash
# Usage: kubelet.sh NUMBER IMAGES SITE_FILE_TEXT
# Under kube-apiserver.sh, in mount, UTS, PID and cgroup namespaces of its own: becomes node nNUMBER, with containerd.
# The text is left in /run/site.toml, for pods to mount.
set -euo pipefail
number=$1 images=$2
[ $$ = 1 ] || { echo "kubelet.sh: it mounts over system folders, so start it in namespaces of its own" >&2 && exit 2; }
hostname "n$number"
for place in /run /var/lib /var/log; do mount -t tmpfs tmpfs $place; done
mount --make-rshared /run
mount --make-rshared /var/lib
echo "$3" >/run/site.toml

mount -t tmpfs tmpfs /sys/fs/cgroup
cut -d: -f2 /proc/self/cgroup | grep . | while read -r controllers; do
    mkdir "/sys/fs/cgroup/${controllers#name=}"
    mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}"
done
# A kubelet insists on these, and they belong to the whole machine. It is shown copies.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p /run)
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
done

ip link add "pods$number" up type bridge
ip address add "10.244.$number.1/24" dev "pods$number"
mkdir /run/cni
cat >/run/cni/pods.conflist <<CONF
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods$number", "isDefaultGateway": true,
 "ipam": {"type": "host-local", "subnet": "10.244.$number.0/24"}}]}
CONF
cat >/run/containerd.toml <<CONF
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example.com/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "$CNI_PATH", conf_dir = "/run/cni"}
CONF
containerd --config /run/containerd.toml &
ctr --connect-timeout 60s --namespace k8s.io images import "$images"

cat >/run/kubelet.yaml <<CONF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
address: 10.244.$number.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}} # the network is the lab's own
authorization: {mode: AlwaysAllow}
healthzPort: 0
protectKernelDefaults: true
makeIPTablesUtilChains: false
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: /var/lib/plugins
evictionHard: {}
CONF
exec kubelet --config /run/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip "10.244.$number.1"
