#!/bin/bash
# A throwaway Kubernetes control plane: etcd, the API server, controllers and the scheduler. kubelet.sh adds a node.
# Usage (root): kube-apiserver.sh COMMAND...   runs COMMAND with $KUBECONFIG set.
# Listens on loopback in a private network namespace; everything dies with this script.
set -euo pipefail
if [ -z "${KUBE_LAB:-}" ]; then
  root=$(cd "$(dirname "$0")/../.." && pwd); programs=${PREFLIGHT_BUILD:-$root/build}/full/kubernetes
  "$root/scripts/fetch-conda" "$programs" kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-node=1.34 etcd
  runtime=$programs-runtime # unpacked, since installing it would remove Docker's
  [ -e "$runtime/ready" ] || (
    mkdir -p "$runtime"; cd "$runtime"
    apt-get -qq -o APT::Sandbox::User=root download containerd runc containernetworking-plugins
    for package in *.deb; do dpkg-deb -x "$package" .; rm "$package"; done
    touch ready
  )
  PATH=$programs/bin:$runtime/usr/bin:$runtime/usr/sbin:$PATH; export CNI_PATH=$runtime/usr/lib/cni
  KUBE_LAB=$(mktemp -d); export KUBE_LAB
  trap 'jobs -pr | xargs -r kill -KILL; wait; rm -rf "$KUBE_LAB"' EXIT
  env --default-signal unshare --net --pid --kill-child --mount-proc bash "$0" "$@" <&0 &
  wait $!; exit
fi
T=$KUBE_LAB; ip link set lo up; unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
token=$(openssl rand -hex 16); echo "$token,admin,1,system:masters" >"$T/tokens"
openssl genrsa -out "$T/sa.key" 2048 2>/dev/null
etcd --data-dir "$T/etcd" --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
  --listen-peer-urls http://127.0.0.1:2380 >"$T/etcd.log" 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
  --endpoint-reconciler-type=none --cert-dir="$T/certs" --token-auth-file="$T/tokens" --authorization-mode=RBAC \
  --service-account-key-file="$T/sa.key" --service-account-signing-key-file="$T/sa.key" --allow-privileged \
  --kubelet-preferred-address-types=InternalIP \
  --service-account-issuer=https://127.0.0.1:6443 --service-cluster-ip-range=10.96.0.0/24 >"$T/api.log" 2>&1 &
export KUBECONFIG=$T/kubeconfig KUBECACHEDIR=$T/cache
cat >"$KUBECONFIG" <<CONF
{"apiVersion":"v1","kind":"Config","current-context":"lab","users":[{"name":"lab","user":{"token":"$token"}}],
 "clusters":[{"name":"lab","cluster":{"server":"https://127.0.0.1:6443","certificate-authority":"$T/certs/apiserver.crt"}}],
 "contexts":[{"name":"lab","context":{"cluster":"lab","user":"lab"}}]}
CONF
chmod 600 "$KUBECONFIG"
await() { for _ in $(seq 200); do "$@" >/dev/null 2>&1 && return; sleep 0.3; done; tail "$T"/*.log; return 1; }
await kubectl get --raw /readyz
kube-controller-manager --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false \
  --root-ca-file="$T/certs/apiserver.crt" \
  --controllers=serviceaccount,job,statefulset,deployment,replicaset,endpointslice,nodelifecycle,root-ca-cert-publisher >"$T/controllers.log" 2>&1 &
kube-scheduler --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false >"$T/scheduler.log" 2>&1 &
await kubectl get serviceaccount default

"$@"
