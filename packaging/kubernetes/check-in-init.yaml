# An init container checks the node and the pod's devices. It cannot see the main container's libnccl,
# variables, limits or /dev/shm; check-in-main.yaml can.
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
        - --context=init # in a job of several pods, add --nnodes, so that the network is judged too
        - --apply
        - --fail-exit=node=10,job=11
        - --output=brief=/dev/termination-log
        - --output=sh=/preflight/advice.sh
      terminationMessagePolicy: FallbackToLogsOnError
      # The same devices as the main container, which reuses them.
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
      args: [torchrun, --nproc-per-node=8, train.py]
      resources:
        limits: {nvidia.com/gpu: 8}
      volumeMounts:
        - {name: preflight, mountPath: /preflight, readOnly: true}
        - {name: shm, mountPath: /dev/shm}
