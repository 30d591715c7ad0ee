# One pod of a larger job. An init container checks the node and the pod's network and devices. It cannot see
# the main container's libnccl, variables, limits or /dev/shm; check-in-main.yaml can.
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  restartPolicy: Never
  volumes:
    - {name: preflight, emptyDir: {}}
    - {name: shm, emptyDir: {medium: Memory}}
  initContainers:
    - name: preflight
      image: registry.example.com/ncclpreflight
      args:
        - --context=init
        - --nnodes=2 # with one node, the network is not judged
        - --apply
        - --fail-exit=node=10,job=11
        - --output=brief=/dev/termination-log
        - --output=sh=/preflight/advice.sh
      terminationMessagePolicy: FallbackToLogsOnError
      # The same devices as the main container, which reuses them. Add the cluster's RDMA resource to both.
      resources:
        limits: {nvidia.com/gpu: 8}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: preflight, mountPath: /preflight}
  containers:
    - name: train
      image: registry.example.com/train
      command: [sh, -c, '. /preflight/advice.sh && exec "$@"', sh]
      args: [torchrun, --nnodes=2, --nproc-per-node=8, --rdzv-backend=c10d, --rdzv-endpoint=train-0.train, train.py]
      resources:
        limits: {nvidia.com/gpu: 8}
      volumeMounts:
        - {name: preflight, mountPath: /preflight, readOnly: true}
        - {name: shm, mountPath: /dev/shm}
