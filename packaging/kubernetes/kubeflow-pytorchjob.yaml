# For Kubeflow's training operator. It sets the PET_ variables, from which torchrun and ncclpreflight both take the
# job's shape. Under restartPolicy ExitCode it retries a status from 128 up, and fails the job on a lower one.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train
spec:
  nprocPerNode: "8"
  runPolicy:
    backoffLimit: 6
  pytorchReplicaSpecs:
    Master: &replica
      replicas: 1
      restartPolicy: ExitCode
      template:
        spec:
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
            - name: pytorch
              image: registry.example.com/train
              command:
                - /preflight/ncclpreflight
                - --apply
                - --fail-exit=node=210,job=11
                - --output=brief=/dev/termination-log
                - --
              args: [torchrun, train.py]
              resources:
                limits: {nvidia.com/gpu: 8, rdma/ib: 1} # rdma/ib stands for the cluster's RDMA resource
              securityContext:
                capabilities: {add: [IPC_LOCK]}
              volumeMounts:
                - {name: preflight, mountPath: /preflight, readOnly: true}
                - {name: shm, mountPath: /dev/shm}
    Worker:
      <<: *replica
      replicas: 1
