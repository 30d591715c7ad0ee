# vLLM on groups of two pods. Each group checks itself in the server's own container, and then starts the server.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 2
    restartPolicy: RecreateGroupOnPodRestart # a pod that starts again alone would find no peers to check with
    leaderTemplate:
      spec:
        volumes: &volumes
          - {name: preflight, emptyDir: {}}
          - {name: shm, emptyDir: {medium: Memory}}
        initContainers: &install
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
          - name: vllm
            image: registry.example.com/vllm
            command: &checked-server
              - /preflight/ncclpreflight
              - --cluster
              - --cluster-timeout=600 # the pods may start 6 minutes apart
              - --apply
              - --output=brief=/dev/termination-log
              - --
              - vllm
              - serve
              - /models/model
              - --tensor-parallel-size=8
              - --pipeline-parallel-size=$(LWS_GROUP_SIZE)
              - --nnodes=$(LWS_GROUP_SIZE)
              - --node-rank=$(LWS_WORKER_INDEX)
              - --master-addr=$(LWS_LEADER_ADDRESS)
            args: [--port=8000]
            resources: &resources
              limits: {nvidia.com/gpu: 8, rdma/ib: 1} # rdma/ib stands for the cluster's RDMA resource
            securityContext: &security
              capabilities: {add: [IPC_LOCK]}
            volumeMounts: &mounts
              - {name: preflight, mountPath: /preflight, readOnly: true}
              - {name: shm, mountPath: /dev/shm}
    workerTemplate:
      spec:
        volumes: *volumes
        initContainers: *install
        containers:
          - name: vllm
            image: registry.example.com/vllm
            command: *checked-server
            args: [--headless]
            resources: *resources
            securityContext: *security
            volumeMounts: *mounts
