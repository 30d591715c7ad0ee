# Under `expected` is what each operator gives its pods, by their host names. unit/workloads_test.cpp holds our pods to it.
# A null variable is one that the pod does not get.

# test_against_controllers.py holds Kubernetes' own controllers to these.
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 5
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      subdomain: net
      containers:
        - name: main
          image: example.com/train
          env:
            - {name: EARLY, value: $(JOB_COMPLETION_INDEX)}
            - {name: JOB, valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}}
            - {name: INDEX, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}}
expected:
  count: 2
  subdomain: net
  pods:
    indexed-0: {JOB_COMPLETION_INDEX: "0", INDEX: "0", JOB: indexed, EARLY: $(JOB_COMPLETION_INDEX)}
    indexed-1: {JOB_COMPLETION_INDEX: "1", INDEX: "1", JOB: indexed, EARLY: $(JOB_COMPLETION_INDEX)}
---
apiVersion: batch/v1
kind: Job
metadata: {name: own-index}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/train, env: [{name: JOB_COMPLETION_INDEX, value: "7"}]}]
expected:
  count: 2
  pods:
    own-index-1: {JOB_COMPLETION_INDEX: "7"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  parallelism: 3
  template: {spec: {restartPolicy: Never, hostname: same, containers: [{name: main, image: example.com/train}]}}
expected:
  count: 3
  pods:
    same: {JOB_COMPLETION_INDEX: null}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: set}
spec:
  replicas: 2
  ordinals: {start: 3}
  serviceName: net
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: set}}
  template:
    metadata: {labels: {app: set}}
    spec:
      hostname: ignored
      subdomain: ignored
      containers:
        - name: main
          image: example.com/train
          env: [{name: INDEX, valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}}]
expected:
  count: 2
  subdomain: net
  pods:
    set-3: {INDEX: "3"}
    set-4: {INDEX: "4"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: copies}
spec:
  replicas: 3
  selector: {matchLabels: {app: copies}}
  template:
    metadata: {labels: {app: copies}}
    spec: {containers: [{name: main, image: example.com/serve}]}
expected:
  count: 3

# The other values are those that the operators' own tests expect.
# kubeflow/trainer v1.9.4, pkg/controller.v1/pytorch: pytorchjob_controller_test.go and elastic_test.go
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: test-job}
spec:
  pytorchReplicaSpecs:
    Master:
      template: &port {spec: {containers: [{name: pytorch, ports: [{name: pytorchjob-port, containerPort: 8080}]}]}}
    Worker: {replicas: 2, template: *port}
expected:
  count: 3
  pods:
    test-job-master-0: {MASTER_ADDR: test-job-master-0, MASTER_PORT: "8080", PET_NPROC_PER_NODE: auto}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: elastic}
spec:
  elasticPolicy:
    {minReplicas: 1, maxReplicas: 3, rdzvHost: localhost, rdzvPort: 1234, rdzvId: rdzv-id, maxRestarts: 3,
     rdzvConf: [{key: a, value: b}, {key: c, value: d}]}
  pytorchReplicaSpecs:
    Worker: {replicas: 1, template: {spec: {containers: [{name: pytorch}]}}}
expected:
  count: 1
  pods:
    elastic-worker-0:
      {PET_NNODES: "1:3", PET_RDZV_BACKEND: c10d, PET_RDZV_ENDPOINT: "localhost:1234", PET_RDZV_ID: rdzv-id,
       PET_RDZV_CONF: "a=b,c=d", PET_MAX_RESTARTS: "3"}

# kubeflow/trainer, pkg/runtime/framework/plugins/torch/torch_test.go
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: trainJob}
spec: {runtimeRef: {name: torch}, trainer: {numNodes: 2}}
expected:
  count: 2
  pods:
    trainJob-node-0-1:
      {PET_NNODES: "2", PET_NODE_RANK: "1", PET_MASTER_ADDR: trainJob-node-0-0.trainJob, PET_MASTER_PORT: "29500", RANK: null}

# kubeflow/mpi-operator, pkg/controller/mpi_job_controller_test.go
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: openmpi, namespace: tenant-a}
spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Worker: {replicas: 2}}}
expected:
  count: 3
  files:
    /etc/mpi/hostfile: |
      openmpi-launcher.openmpi.tenant-a.svc slots=1
      openmpi-worker-0.openmpi.tenant-a.svc slots=1
      openmpi-worker-1.openmpi.tenant-a.svc slots=1
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: intel, namespace: project-x}
spec: {mpiImplementation: Intel, slotsPerWorker: 10, mpiReplicaSpecs: {Worker: {replicas: 1}}}
expected:
  count: 2
  files:
    /etc/mpi/hostfile: |
      intel-worker-0.intel.project-x.svc:10

# kubernetes-sigs/lws, pkg/utils/pod/pod_utils_test.go
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: test-sample}
spec: {leaderWorkerTemplate: {size: 3}}
expected:
  count: 3
  pods:
    test-sample-0: {LWS_LEADER_ADDRESS: test-sample-0.test-sample.default, LWS_GROUP_SIZE: "3", LWS_WORKER_INDEX: "0"}
    test-sample-0-1: {LWS_LEADER_ADDRESS: test-sample-0.test-sample.default, LWS_GROUP_SIZE: "3", LWS_WORKER_INDEX: "1"}

# volcano-sh/volcano, pkg/controllers/job/plugins/distributed-framework/pytorch/pytorch_test.go
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: test-pytorch}
spec:
  plugins: {pytorch: []}
  tasks: [{name: master, replicas: 1}, {name: worker, replicas: 2}, {name: extra, replicas: 2}]
expected:
  count: 5
  pods:
    test-pytorch-master-0: {MASTER_ADDR: test-pytorch-master-0.test-pytorch, MASTER_PORT: "23456", WORLD_SIZE: "3", RANK: "0"}
    test-pytorch-worker-1: {MASTER_ADDR: test-pytorch-master-0.test-pytorch, MASTER_PORT: "23456", WORLD_SIZE: "3", RANK: "2"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: no-master}
spec:
  plugins: {pytorch: []}
  tasks: [{name: worker, replicas: 1}]
expected:
  count: 1
  pods:
    no-master-worker-0: {MASTER_ADDR: null, WORLD_SIZE: null, RANK: null}
