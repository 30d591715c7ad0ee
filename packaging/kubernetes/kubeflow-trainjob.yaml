# For Kubeflow Trainer. The init containers of all pods check the job together, and no training starts unless all go.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: torch-preflight
  labels: {trainer.kubeflow.org/framework: torch}
spec:
  mlPolicy:
    numNodes: 1
    torch:
      envInjection: # the PET_ variables, from which the pods find each other
        targets:
          - {jobName: node, containerNames: [preflight]}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              backoffLimit: 0 # a pod that starts again alone would find no peers to check with
              template:
                spec:
                  restartPolicy: Never
                  volumes:
                    - {name: shm, emptyDir: {medium: Memory}}
                  initContainers:
                    - name: preflight
                      image: registry.example.com/ncclpreflight
                      args:
                        - --context=init
                        - --cluster
                        - --cluster-timeout=600 # the pods may start 6 minutes apart
                        - --fail-exit=node=10,job=11
                        - --output=brief=/dev/termination-log
                      terminationMessagePolicy: FallbackToLogsOnError
                      # The same devices as the main container, which reuses them.
                      resources:
                        limits: {nvidia.com/gpu: 8, rdma/ib: 1}
                      securityContext:
                        runAsNonRoot: true
                        allowPrivilegeEscalation: false
                        capabilities: {drop: [ALL]}
                  containers:
                    - name: node
                      image: registry.example.com/train
                      securityContext:
                        capabilities: {add: [IPC_LOCK]}
                      volumeMounts:
                        - {name: shm, mountPath: /dev/shm}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: train
spec:
  runtimeRef: {kind: TrainingRuntime, name: torch-preflight}
  trainer:
    numNodes: 2
    command: [torchrun, train.py]
    resourcesPerNode:
      limits: {nvidia.com/gpu: 8, rdma/ib: 1} # rdma/ib stands for the cluster's RDMA resource
