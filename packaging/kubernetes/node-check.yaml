# Checks each GPU node every five minutes, and takes none of its GPUs. node-problem-detector keeps the verdict in the
# node's condition NCCLProblem: False for GO, True for NO-GO, and Unknown for UNSURE.
apiVersion: v1
kind: ConfigMap
metadata: {name: ncclpreflight, namespace: kube-system}
data:
  check-node: |
    #!/bin/sh
    verdict=$(/preflight/ncclpreflight --context prolog --format brief --output text=/preflight/latest.txt | head -n 1)
    echo "${verdict:-UNSURE ncclpreflight gave no verdict; run /config/check-node in the pod to see why}"
    case $verdict in
    GO\ *) exit 0 ;;
    NO-GO\ *) exit 1 ;;
    *) exit 2 ;;
    esac
  monitor.json: |
    {
      "plugin": "custom",
      "source": "ncclpreflight",
      "pluginConfig": {
        "invoke_interval": "5m",
        "timeout": "3m",
        "max_output_length": 200,
        "enable_message_change_based_condition_update": true,
        "skip_initial_status": true
      },
      "conditions": [{"type": "NCCLProblem", "reason": "NoFaultFound", "message": "GO"}],
      "rules": [{"type": "permanent", "condition": "NCCLProblem", "reason": "NodeFault", "path": "/config/check-node"}]
    }
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ncclpreflight, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ncclpreflight}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-problem-detector"}
subjects:
  - {kind: ServiceAccount, name: ncclpreflight, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ncclpreflight, namespace: kube-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ncclpreflight}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ncclpreflight}
    spec:
      serviceAccountName: ncclpreflight
      runtimeClassName: nvidia # leave it out where NVIDIA's runtime is the default
      hostNetwork: true # RoCE's addresses are on the node's own interfaces
      nodeSelector: {nvidia.com/gpu.present: "true"}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      volumes:
        - {name: preflight, emptyDir: {}}
        - {name: config, configMap: {name: ncclpreflight, defaultMode: 365}} # 0555
      initContainers:
        - name: install-preflight
          image: registry.example.com/ncclpreflight
          args: [install, /preflight]
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: preflight, mountPath: /preflight}
      containers:
        - name: detector
          image: registry.example.com/node-problem-detector
          command:
            - /node-problem-detector
            - --config.custom-plugin-monitor=/config/monitor.json
            - --port=0 # the node may have another detector, which listens on these two
            - --prometheus-port=0
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            # With these and no nvidia.com/gpu, it sees every GPU and the scheduler still gives them all to jobs.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
            # Name the nodes' type, so that missing GPUs and adapters are faults:
            # - {name: NCCLPREFLIGHT_PROFILE, value: dgx-h100}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          securityContext:
            privileged: true # for the kernel's log and the PCI bridges' settings
          volumeMounts:
            - {name: preflight, mountPath: /preflight}
            - {name: config, mountPath: /config, readOnly: true}
