#!/bin/bash
# Usage: taint-broken-nodes.sh JOB [KUBECTL_OPTION...]
# Watches a Job's pods until it is stopped, and taints each node on which ncclpreflight finds a node fault.
# After the repair: kubectl taint node NODE ncclpreflight/node-fault-
set -euo pipefail
job=${1:?usage: taint-broken-nodes.sh JOB [KUBECTL_OPTION...]}
shift

# The message tells our status 10 from that of a training program.
faults='{{define "fault"}}{{range .}}{{with .state.terminated}}{{if .message}}
{{- .exitCode}}:{{printf "%.5s" .message}} {{end}}{{end}}{{end}}{{end}}
{{- .metadata.uid}} {{.spec.nodeName}} {{template "fault" .status.initContainerStatuses}}
{{- template "fault" .status.containerStatuses}}{{"\n"}}'

declare -A handled # a failed pod stays, and must not taint its node again after the repair
kubectl "$@" get pods --selector "batch.kubernetes.io/job-name=$job" --watch --output "go-template=$faults" |
    while read -r pod node statuses; do
        [[ " $statuses " == *" 10:NO-GO "* && -z ${handled[$pod]:-} ]] || continue
        kubectl "$@" taint node "$node" ncclpreflight/node-fault=true:NoSchedule --overwrite && handled[$pod]=1
    done
