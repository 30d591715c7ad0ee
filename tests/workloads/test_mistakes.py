"""Each mistake gives one alarm, which says what is wrong, at its line, with a fix in the file's own words."""

from typing import NamedTuple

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


class Mistake(NamedTuple):
    objects: list
    alarm: str
    says: str
    line: str  # a part of the one that it points at


COUNTS = "fail binding.counts-disagree"
NAME = "warn socket.rendezvous-unreachable"
PERF = "/opt/all_reduce_perf -b 1G"
RAY = "vllm serve m -tp 8 -pp 4 --distributed-executor-backend ray"
SGLANG = "python3 -m sglang.launch_server --tp 16 --nnodes 2 --dist-init-addr $(LWS_LEADER_ADDRESS):5000"
RANKED = SGLANG + " --node-rank $(LWS_WORKER_INDEX)"
SCRIPT = "#!/bin/sh\n\n# why\nexport NCCL_SOCKET_IFNAM=eth0\ntorchrun --nproc-per-node 8 t.py\n"
TORCH = runtime({"torch": {}})
ONLY_RDMA = {"resources": {"limits": {"rdma/ib": 1}}}
READY = {"readinessProbe": {"httpGet": {"port": 80}}}
TINY_SHM = [{"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "16Mi"}}]

CASES = {
    "more pods than nodes": Mistake([service(), job(torchrun(), count=3)], COUNTS, "starts 3 pods", "torchrun"),
    "fewer pods than nodes": Mistake([service(), job(torchrun(4))], COUNTS, "parallelism and completions", "torchrun"),
    "a lone pod's partner may be elsewhere": Mistake([pod(torchrun(rank=0, address="10.0.0.1"))], "warn binding.counts-disagree", "2 nodes", "torchrun"),
    "one rank for all": Mistake([service(), job(torchrun(rank=0))], COUNTS, "$(JOB_COMPLETION_INDEX)", "torchrun"),
    "localhost": Mistake([job(torchrun(address="localhost"))], "fail socket.rendezvous-unreachable", "t-0.t", "torchrun"),
    "each pod's own address": Mistake([job(torchrun(address="$IP"), env={"IP": from_field("status.podIP")})], "fail socket.rendezvous-unreachable", "its own", "torchrun"),
    "no Service": Mistake([job(torchrun())], NAME, "headless Service called t", "torchrun"),
    "a Service with an address": Mistake([service(clusterIP=""), job(torchrun())], NAME, "clusterIP: None", "torchrun"),
    "a Service that selects others": Mistake([service(selector={"job-name": "old"}), job(torchrun())], NAME, "selector", "torchrun"),
    "no subdomain": Mistake([service(), job(torchrun(), subdomain="")], NAME, "subdomain t", "torchrun"),
    "a bare pod's name": Mistake([service(), job(torchrun(address="t-0"))], NAME, "bare name", "torchrun"),
    "the first pod is never ready": Mistake([service(), job(torchrun(), container=READY)], NAME, "publishNotReadyAddresses", "torchrun"),
    "the host's resolver": Mistake([service(), job(torchrun(), hostNetwork=True)], NAME, "ClusterFirstWithHostNet", "hostNetwork"),
    "no index without Indexed": Mistake([service("meet"), job(torchrun(address="meet"), mode="NonIndexed")], "warn job.bad-line", "completionMode: Indexed", "torchrun"),
    "the index comes after env": Mistake([service(), job(torchrun(rank="$R"), env={"R": "$(JOB_COMPLETION_INDEX)"})], "fail job.bad-line", "comes last", "torchrun"),
    "no shell expands a server's size": Mistake([pod(["vllm", "serve", "m", "-tp", "${TP}"], env={"TP": "8"})], "fail job.bad-line", "$(TP)", "command"),
    "a whole line as one word": Mistake([pod(["torchrun --standalone t.py"])], "fail job.bad-line", "sh", "command"),
    "more ranks than GPUs": Mistake([deployment(template("vllm serve m -tp 8", gpus=4))], "fail binding.too-many-ranks", "4 GPUs", "vllm"),
    "a Deployment as several nodes": Mistake([deployment(template("vllm serve m -tp 16 --nnodes 2 --master-addr 10.0.0.1"), 2)], COUNTS, "LeaderWorkerSet", "vllm"),
    "a Service called vllm": Mistake([thing("v1", "Service", "vllm", spec={"ports": [{"port": 80}]}), pod("vllm serve m")], "fail job.bad-line", "enableServiceLinks", "name: vllm"),
    "a line of a block": Mistake([pod(SCRIPT)], "warn env.misspelt", "NCCL_SOCKET_IFNAME", "export NCCL_SOCKET_IFNAM"),
    "a line of a ConfigMap": Mistake(
        [config_map("s", {"go.sh": SCRIPT}), pod(["/s/go.sh"], container={"volumeMounts": [MOUNT_SHM, {"name": "s", "mountPath": "/s"}]}, volumes=[SHM, {"name": "s", "configMap": {"name": "s"}}])],
        "warn env.misspelt", "NCCL_SOCKET_IFNAME", "export NCCL_SOCKET_IFNAM",
    ),
    "a small /dev/shm": Mistake([service(), job(torchrun(), volumes=TINY_SHM)], "warn shm.too-small", "16 MiB", "sizeLimit"),
    "a StatefulSet's replicas": Mistake([service(selector={}), stateful_set(template(torchrun(4, "${HOSTNAME##*-}")))], COUNTS, "replicas: 2", "torchrun"),
    "a StatefulSet that starts its pods in turn": Mistake(
        [service(selector={}, publishNotReadyAddresses=True), stateful_set(template(torchrun(2, "${HOSTNAME##*-}"), container=READY))],
        NAME, "podManagementPolicy: Parallel", "readinessProbe",
    ),
    "the GPUs go to a sidecar": Mistake(
        [pod(containers=[*template("sleep 9", name="side")["spec"]["containers"], *template("torchrun t.py", gpus=0)["spec"]["containers"]])],
        "warn binding.gpus-not-granted", "nvidia.com/gpu", "name: main",
    ),
    "a shell runs what the kubelet left": Mistake([pod(torchrun("1", "$(NUMBER)", "localhost"))], "warn job.bad-line", "NUMBER", "torchrun"),
    "the index restarts in each Job": Mistake([jobset(replicated(template(torchrun(4, address="t-w-0-0.t")), 2, 2))], COUNTS, "starts at 0 in each", "torchrun"),
    "a JobSet without names": Mistake([jobset(replicated(template(torchrun(address="t-w-0-0.t"))), network={"enableDNSHostnames": False})], NAME, "enableDNSHostnames", "torchrun"),
    "workers with no Master": Mistake([pytorch_job("torchrun t.py", 2, 0)], "fail socket.rendezvous-unreachable", "add a Master", "torchrun"),
    "two Masters": Mistake([pytorch_job("torchrun t.py", masters=2)], "fail job.bad-file", "2 replicas", "replicas: 2"),
    "no container called pytorch": Mistake([pytorch_job("torchrun t.py", 2, 0, name="main", elasticPolicy={})], "fail job.bad-file", "pytorch", "containers"),
    "fewer replicas than the least": Mistake([pytorch_job("torchrun t.py", 2, 0, elasticPolicy={"minReplicas": 3})], COUNTS, "3 nodes", "torchrun"),
    "standalone in each pod": Mistake([pytorch_job("torchrun --standalone --nnodes 1 t.py")], "warn binding.counts-disagree", "leave out --standalone", "torchrun"),
    "roles that differ": Mistake([pytorch_job("torchrun t.py", env={"NCCL_NVLS_ENABLE": "1"}, worker_env={"NCCL_NVLS_ENABLE": "0"})], "fail job.roles-differ", "0 in the Worker", "NCCL_NVLS_ENABLE"),
    "a variable in the first pod": Mistake(
        [service(), job("[ $JOB_COMPLETION_INDEX = 0 ] && export NCCL_NVLS_ENABLE=0\n" + torchrun())],
        "warn job.roles-differ", "unset in pod 1", "NCCL_NVLS_ENABLE",
    ),
    "a variable in one role": Mistake([pytorch_job("torchrun t.py", worker_env={"NCCL_NVLS_ENABLE": "0"})], "warn job.roles-differ", "unset in the Master", "NCCL_NVLS_ENABLE"),
    "a TrainJob sets a reserved variable": Mistake([TORCH, train_job("torchrun t.py", env=[{"name": "PET_NNODES", "value": "2"}])], "fail job.bad-file", "PET_NNODES", "PET_NNODES"),
    "a TrainJob has no RANK": Mistake([TORCH, train_job("torchrun --node-rank $RANK t.py")], "warn job.bad-line", "RANK", "torchrun"),
    "a TrainJob's nodes": Mistake([TORCH, train_job("torchrun --nnodes 4 t.py")], COUNTS, "numNodes: 2", "torchrun"),
    "an injection into nothing": Mistake(
        [runtime({"torch": {"envInjection": {"targets": [{"jobName": "node", "containerNames": ["check"]}]}}}), train_job("torchrun t.py")],
        "fail job.bad-file", "check", "- check",
    ),
    "one slot by default": Mistake([mpi_job(f"mpirun -np 16 {PERF}", slotsPerWorker=None)], "fail binding.uneven-counts", "slotsPerWorker", "mpirun"),
    "more slots than GPUs": Mistake([mpi_job(f"mpirun {PERF}", template(gpus=4))], "fail binding.too-many-ranks", "4 GPUs", "mpirun"),
    "a worker's variable behind sshd": Mistake([mpi_job(f"mpirun {PERF}", template(env={"NCCL_IB_TC": "106"}))], "warn job.roles-differ", "-x NCCL_IB_TC", "NCCL_IB_TC"),
    "a launcher's variable with no -x": Mistake([mpi_job(f"mpirun {PERF}", launcher={"env": {"NCCL_IB_TC": "106", "NCCL_DEBUG": "WARN"}})], "warn job.variable-left-behind", "-x NCCL_IB_TC", "NCCL_IB_TC"),
    "a launcher that is a worker has no GPU": Mistake([mpi_job(f"mpirun {PERF}", launcher={"container": ONLY_RDMA}, runLauncherAsWorker=True)], "warn binding.gpus-not-granted", "Launcher", "name: main"),
    "the roles' sizes differ": Mistake([leader_worker_set(template(RANKED.replace("--tp 16", "--tp 8")), template(RANKED))], COUNTS, "16 workers in the leader", "--tp 8"),
    "a server with no node rank": Mistake([leader_worker_set(template(SGLANG))], COUNTS, "$(LWS_WORKER_INDEX)", "sglang"),
    "Ray lacks GPUs in the group": Mistake([leader_worker_set(template("ray start --block"), template(RAY))], "fail binding.uneven-counts", "has 16", "vllm"),
    "Ray lacks GPUs in the cluster": Mistake([ray_job(RAY, ray_groups(replicas=4, maxReplicas=3))], "fail binding.uneven-counts", "has 24", "vllm"),
    "Ray's runtime variables": Mistake([ray_job("python t.py", runtimeEnvYAML="pip: [x]\nenv_vars:\n  NCCL_SOCKET_IFNAM: eth0\n")], "warn env.misspelt", "NCCL_SOCKET_IFNAME", "NCCL_SOCKET_IFNAM"),
    "Ray mounts no /dev/shm with a plasma directory": Mistake([ray_job("python t.py", ray_groups(rayStartParams={"plasma-directory": "/x"}))], "warn shm.too-small", "/dev/shm", "name: main"),
    "Volcano finds no master": Mistake([volcano_job(["pytorch"], template(torchrun(3, "$RANK", "t-chief-0.t")), first="chief")], "warn job.bad-line", "master task", "torchrun"),
    "Volcano gives torchrun no count": Mistake([volcano_job(["pytorch"], template("torchrun --nproc-per-node 8 t.py"))], "warn binding.counts-disagree", "--nnodes $WORLD_SIZE", "torchrun"),
    "Volcano without svc": Mistake([volcano_job([], template(torchrun(3, 0, "t-master-0.t")), template(torchrun(3, "$((${HOSTNAME##*-} + 1))", "t-master-0.t")))], NAME, "svc plugin", "torchrun"),
    "Volcano's hosts have one slot": Mistake([volcano_job(["mpi"], template(f"mpirun --host $MPI_HOST -np 16 {PERF}", gpus=0), template("/usr/sbin/sshd -D"))], "fail binding.uneven-counts", "2 slots", "mpirun"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_mistake(name):
    mistake = CASES[name]
    linted = lint(*mistake.objects)
    assert [f"{each['severity']} {each['id']}" for each in linted.alarms] == [mistake.alarm], linted.alarms
    (alarm,) = linted.alarms
    assert mistake.says in f"{alarm['message']} {alarm['fix']}"
    assert mistake.line in linted.line_of(alarm)
    assert "SLURM" not in alarm["fix"] and "srun" not in alarm["fix"]
    assert linted.done.returncode == mistake.alarm.startswith("fail")


def test_the_machine_type_chooses_the_profile():
    limits = {"resources": {"limits": {"nvidia.com/gpu": 8}}}
    label = "node.kubernetes.io/instance-type"
    term = {"matchExpressions": [{"key": label, "operator": "In", "values": ["p5.48xlarge"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    for choice in ({"nodeSelector": {label: "p5.48xlarge"}}, {"affinity": affinity}):
        (alarm,) = lint(service(), job(torchrun(), container=limits, **choice), profile=None).alarms
        assert "efa" in alarm["fix"]


def test_an_mpi_job_without_replicas_is_refused():
    workload = mpi_job(f"mpirun {PERF}")
    del workload["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"]
    linted = lint(workload)
    assert (linted.done.returncode, linted.line_of(linted.alarms[0]).strip()) == (1, "Worker:")
