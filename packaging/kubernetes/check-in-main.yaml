# The init container only installs the binary. The check runs in the main container, in the job's true context,
# and starts torchrun on a go.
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
      args: [torchrun, --nproc-per-node=8, train.py]
      resources:
        limits: {nvidia.com/gpu: 8}
      volumeMounts:
        - {name: preflight, mountPath: /preflight, readOnly: true}
        - {name: shm, mountPath: /dev/shm}
