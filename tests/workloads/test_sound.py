"""Workloads that will run. Each is read with the right ranks, and raises no alarm."""

import pytest

from workloads import (
    MOUNT_SHM,
    SHM,
    config_map,
    deployment,
    from_field,
    job,
    jobset,
    leader_worker_set,
    lint,
    mpi_job,
    pod,
    pytorch_job,
    ray_groups,
    ray_job,
    replicated,
    runtime,
    service,
    stateful_set,
    template,
    thing,
    torchrun,
    train_job,
    volcano_job,
)

ALONE = "torchrun --standalone --nproc-per-node gpu train.py"
PERF = "/opt/all_reduce_perf -b 1G"
SGLANG = "python3 -m sglang.launch_server --tp 16 --nnodes $(LWS_GROUP_SIZE) --node-rank $(LWS_WORKER_INDEX) --dist-init-addr $(LWS_LEADER_ADDRESS):5000"
VOLCANO_TORCH = torchrun("$WORLD_SIZE", "$RANK", "$MASTER_ADDR")
JOB_INDEX = from_field("metadata.labels['jobset.sigs.k8s.io/job-index']")
NO_SHM = {"volumeMounts": []}


def scripted(command, mount, **volume):
    volumes = [SHM, {"name": "s", "configMap": {"name": "s"} | volume}]
    container = {"volumeMounts": [MOUNT_SHM, {"name": "s"} | mount], "workingDir": "/app"}
    return [
        config_map("s", {"run": "torchrun --nproc-per-node 4 t.py\n"}),
        pod(command, container=container, volumes=volumes),
    ]


def claiming(request):
    claims = thing(
        "resource.k8s.io/v1", "ResourceClaimTemplate", "c", spec={"spec": {"devices": {"requests": [request]}}}
    )
    container = {"resources": {"claims": [{"name": "g"}]}}
    return [claims, pod(ALONE, container=container, resourceClaims=[{"name": "g", "resourceClaimTemplateName": "c"}])]


CASES = {
    "a pod takes its GPUs": ([pod(ALONE, gpus="4")], [4]),
    "a privileged pod sees all GPUs": ([pod(ALONE, gpus=2, container={"securityContext": {"privileged": True}})], [8]),
    "a script counts the GPUs": ([pod("torchrun --nproc-per-node $(nvidia-smi -L | wc -l) t.py", gpus=2)], [2]),
    "vLLM's image starts the server": ([pod(container={"image": "vllm/vllm-openai:v0.11", "args": ["m", "-tp", "4"]})], [4]),
    "$$ is left to the shell": ([pod("N=2; torchrun --nproc-per-node $$N t.py")], [2]),
    "env beats envFrom, and the last source the first": (
        [
            config_map("a", {"N": "1", "M": "1"}),
            config_map("b", {"N": "2", "M": "2"}),
            pod("torchrun --nproc-per-node $((N * M)) t.py", env={"M": "3"}, container={"envFrom": [{"configMapRef": {"name": n}} for n in "ab"]}),
        ],
        [6],
    ),
    "a value from an earlier entry and a ConfigMap's key": (
        [
            config_map("a", {"gpus": "2"}),
            pod(["torchrun", "--nproc-per-node=$(B)", "t.py"], env={"A": {"valueFrom": {"configMapKeyRef": {"name": "a", "key": "gpus"}}}, "B": "$(A)"}),
        ],
        [2],
    ),
    "a script by subPath": (scripted(["bash", "go.sh"], {"mountPath": "/app/go.sh", "subPath": "run"}), [4]),
    "a script renamed by items": (scripted(["/s/bin/go.sh"], {"mountPath": "/s/"}, items=[{"key": "run", "path": "bin/go.sh"}]), [4]),
    "an older claim": (claiming({"name": "g", "deviceClassName": "gpu.nvidia.com", "count": 2}), [2]),
    "a claim of all GPUs": (claiming({"name": "g", "exactly": {"deviceClassName": "gpu.nvidia.com", "allocationMode": "All"}}), [8]),
    "a Deployment's replicas are copies": ([deployment(template(ALONE), replicas=5)], [8]),
    "a headless Service gives no link": ([service("vllm", ports=[{"port": 80}]), deployment(template("vllm serve m -tp 8"))], [8]),
    "env replaces a link": (
        [thing("v1", "Service", "vllm", spec={"ports": [{"port": 80}]}), deployment(template("vllm serve m -tp 8", env={"VLLM_PORT": "8000"}))],
        [8],
    ),
    "a Job's pods may work alone": ([job(ALONE, count=4, mode="NonIndexed")], [8]),
    "a Job's full name": ([service(), job(torchrun(address="t-0.t.default.svc.cluster.local"))], [16]),
    "a Service as the meeting point": ([service("meet"), job(torchrun(address="meet"))], [16]),
    "a meeting point outside the cluster": ([job(torchrun(address="login.example.com"))], [16]),
    "only the first pod says localhost": (
        [service(), job('[ "$JOB_COMPLETION_INDEX" = 0 ] && A=localhost || A=t-0.t; ' + torchrun(address="$A"))],
        [16],
    ),
    "a Job for each node": (
        [service("meet"), *(job(torchrun(rank=n, address="meet"), count=1, name=f"n{n}") for n in (0, 1))],
        [16, 16],
    ),
    "the host's network with the cluster's names": ([service(), job(torchrun(), hostNetwork=True, dnsPolicy="ClusterFirstWithHostNet")], [16]),
    "the host's /dev/shm": ([service(), job(torchrun(), hostIPC=True, container=NO_SHM)], [16]),
    "a resource of any name may be an adapter": (
        [service(), job(torchrun(), container={"resources": {"limits": {"nvidia.com/gpu": 8, "example.com/fast": 8}}})],
        [16],
    ),
    "each pod is a rank": (
        [service(), job("RANK=$JOB_COMPLETION_INDEX python t.py", count=4, gpus=1, env={"WORLD_SIZE": "4", "MASTER_ADDR": "t-0.t"})],
        [4],
    ),
    "a StatefulSet numbers by its host names": (
        [service(selector={"app": "t"}), stateful_set(template(torchrun(3, "${HOSTNAME##*-}"), labels={"app": "t"}), 3)],
        [24],
    ),
    "a JobSet of one-pod Jobs": ([jobset(replicated(template(torchrun(4, "$J", "t-w-0-0.t"), env={"J": JOB_INDEX}), 1, 4))], [32]),
    "a JobSet's Jobs may be copies": ([jobset(replicated(template(torchrun(address="t-w-$J-0.t"), env={"J": JOB_INDEX}), 2, 3))], [16]),
    "a JobSet's leader and workers, after a step that prepares": (
        [
            jobset(
                replicated(template("python prepare.py", gpus=0), 1, name="data"),
                replicated(template(torchrun(3, 0, "t-l-0-0.net")), 1, name="l"),
                replicated(template(torchrun(3, "$((JOB_COMPLETION_INDEX + 1))", "t-l-0-0.net"))),
                network={"subdomain": "net"},
            )
        ],
        [24],
    ),
    "WORLD_SIZE counts pods with no nprocPerNode": ([pytorch_job(torchrun("$WORLD_SIZE", "$RANK", "$MASTER_ADDR"), 3)], [32]),
    "a PyTorchJob's variables beat the file's": ([pytorch_job("torchrun t.py", env={"PET_NNODES": "9"}, nprocPerNode="4")], [8]),
    "an elastic job has its replicas": ([pytorch_job("torchrun t.py", 3, 0, elasticPolicy={"minReplicas": 2, "maxReplicas": 6})], [24]),
    "roles may differ on what is free": ([pytorch_job("torchrun t.py", worker_env={"NCCL_DEBUG": "WARN"})], [16]),
    "a TrainJob's runtime is in the cluster": ([train_job("torchrun t.py", resourcesPerNode={"limits": {"nvidia.com/gpu": 8}})], [16]),
    "a TrainJob's patch mounts /dev/shm": (
        [
            runtime({"torch": {}}, template(name="node", container=NO_SHM, volumes=[])),
            train_job("torchrun t.py", [{"trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [
                {"name": "node", "template": {"spec": {"template": {"spec": {"volumes": [SHM], "containers": [{"name": "node", "volumeMounts": [MOUNT_SHM]}]}}}}}
            ]}}}}]),
        ],
        [16],
    ),
    "a TrainJob's slots are its GPUs": ([runtime({"mpi": {"numProcPerNode": 1, "runLauncherAsNode": True}}), train_job(f"mpirun {PERF}", numNodes=3)], [24]),
    "an MPIJob's launcher is a worker": ([mpi_job(f"mpirun {PERF}", launcher={"gpus": 8}, runLauncherAsWorker=True)], [24]),
    "Intel MPI": ([mpi_job(f"mpirun -n 16 {PERF}", launcher={"env": {"NCCL_IB_TC": "106"}}, mpiImplementation="Intel")], [16]),
    "a script counts the host file": ([mpi_job(f"mpirun -np $((8 * $(wc -l < /etc/mpi/hostfile))) {PERF}")], [16]),
    "a script counts the host file with sed": ([mpi_job(f"N=$(sed -n '$=' /etc/mpi/hostfile); mpirun -np $((8 * N)) {PERF}")], [16]),
    "a script writes its own host file": (
        [jobset(replicated(template(f'for i in 0 1; do echo "$(getent hosts w$i) slots=4" | tee -a /tmp/h; done; [ $JOB_COMPLETION_INDEX = 0 ] && mpirun --hostfile /tmp/h {PERF}')))],
        [8],
    ),
    "one task in each pod of one GPU": ([mpi_job("mpirun -np 2 python t.py", template(gpus=1), slotsPerWorker=1)], [2]),
    "each task of nccl-tests drives several GPUs": ([mpi_job(f"mpirun -np 2 {PERF} -g 4 -t 2", slotsPerWorker=1)], [16]),
    "nccl-tests in one pod": ([pod(f"mpirun -np 1 {PERF} -g 2", gpus=2)], [2]),
    "computed hosts are not one host": (
        [volcano_job(["svc"], template(f"mpirun --host $(./hosts) -np 2 {PERF}", gpus=0), template("/usr/sbin/sshd -D", gpus=1))],
        [2],
    ),
    "kubectl exec hands on a worker's variables": ([mpi_job(f"mpirun {PERF}", template(env={"NCCL_IB_TC": "106"}), version="v1")], [16]),
    "one template for leader and workers": ([leader_worker_set(template(SGLANG, env={"LWS_GROUP_SIZE": "7"}))], [16]),
    "a script of the image starts Ray": (
        [leader_worker_set(template("bash /x/ray.sh worker"), template("bash /x/ray.sh leader; vllm serve m -tp 8 -pp 2"))],
        [16],
    ),
    "a Ray cluster's hosts": ([thing("ray.io/v1", "RayCluster", spec=ray_groups(replicas=0, minReplicas=2, numOfHosts=2))], [32]),
    "a RayJob's head has no GPU": ([ray_job("vllm serve m -tp 8 -pp 2 --distributed-executor-backend ray")], [16]),
    "Ray's autoscaler adds pods": (
        [ray_job("vllm serve m -tp 8 -pp 4 --distributed-executor-backend ray", ray_groups() | {"enableInTreeAutoscaling": True})],
        [32],
    ),
    "Volcano sets the DNS policy": ([volcano_job(["pytorch"], template(VOLCANO_TORCH, hostNetwork=True))], [24]),
    "Volcano's MPI hosts": ([volcano_job(["mpi"], template(f"mpirun --host $MPI_HOST -np 2 {PERF}", gpus=0), template("/usr/sbin/sshd -D", gpus=1))], [2]),
    "another maker's accelerators": ([pod("torchrun --nproc-per-node 32 t.py", container={"resources": {"limits": {"aws.amazon.com/neuron": 16}}})], []),
    "a patch for kustomize": ([job(torchrun(4, address="10.0.0.1"), container={"image": None, "volumeMounts": []})], [32]),
    "no GPU and no launcher": ([job("python prepare.py", gpus=0)], []),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_sound_workload(name):
    objects, ranks = CASES[name]
    linted = lint(*objects)
    assert (linted.alarms, linted.ranks, linted.done.returncode) == ([], ranks, 0), linted.done.stderr
    assert all(report["sure"] for report in linted.reports)
