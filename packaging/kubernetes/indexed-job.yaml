# Two nodes. A node fault is retried; a job's mistake ends the Job, since it would fail on any node.
# taint-broken-nodes.sh keeps the retry off the broken node.
apiVersion: v1
kind: Service
metadata:
  name: train
spec:
  clusterIP: None
  publishNotReadyAddresses: true # or a pod has no name until it is ready
  selector:
    batch.kubernetes.io/job-name: train
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 6
  podFailurePolicy:
    rules:
      - action: FailJob # a mistyped option, a job's mistake, or a command that cannot start
        onExitCodes: {containerName: train, operator: In, values: [2, 11, 126, 127]}
      - action: Count # a node fault: retry, up to backoffLimit
        onExitCodes: {containerName: train, operator: In, values: [10]}
  template:
    spec:
      restartPolicy: Never
      subdomain: train
      volumes:
        - {name: preflight, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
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
        - name: train
          image: registry.example.com/train
          command:
            - /preflight/ncclpreflight
            - --apply
            - --fail-exit=node=10,job=11
            - --output=brief=/dev/termination-log
            - --
          args:
            - torchrun
            - --nnodes=2
            - --nproc-per-node=8
            - --node-rank=$(JOB_COMPLETION_INDEX)
            - --master-addr=train-0.train
            - train.py
          resources:
            limits: {nvidia.com/gpu: 8, rdma/ib: 1} # rdma/ib stands for the cluster's RDMA resource
          securityContext:
            capabilities: {add: [IPC_LOCK]}
          volumeMounts:
            - {name: preflight, mountPath: /preflight, readOnly: true}
            - {name: shm, mountPath: /dev/shm}
