"""Manifests that are sound until a test changes them, and what `lint` makes of them."""

import json

import yaml

from support import preflight

SHM = {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "32Gi"}}
MOUNT_SHM = {"name": "shm", "mountPath": "/dev/shm"}


def torchrun(nodes=2, rank="$JOB_COMPLETION_INDEX", address="t-0.t", each=8):
    return f"torchrun --nnodes {nodes} --nproc-per-node {each} --node-rank {rank} --master-addr {address} train.py"


def from_field(path):
    return {"valueFrom": {"fieldRef": {"fieldPath": path}}}


def env_list(env):
    return [{"name": name} | (value if isinstance(value, dict) else {"value": value}) for name, value in env.items()]


def template(command=None, gpus=8, env=None, container=None, name="main", labels=None, **spec):
    """A string is a line for `sh -c`. `container` and `spec` replace keys."""
    limits = {"memory": "800Gi"} | ({"nvidia.com/gpu": gpus, "rdma/ib": 1} if gpus else {})
    main = {"name": name, "image": "example.com/train:1", "resources": {"limits": limits}, "volumeMounts": [MOUNT_SHM]}
    if command:
        main["command"] = ["sh", "-c", command] if isinstance(command, str) else command
    if env:
        main["env"] = env_list(env)
    return {
        "metadata": {"labels": labels or {}},
        "spec": {"containers": [main | (container or {})], "volumes": [SHM]} | spec,
    }


def thing(version, kind, name="t", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}} | fields


def config_map(name, data):
    return thing("v1", "ConfigMap", name, data=data)


def service(name="t", **spec):
    return thing("v1", "Service", name, spec={"clusterIP": "None", "selector": {"job-name": "t"}} | spec)


def pod(*arguments, **options):
    return thing("v1", "Pod", spec=template(*arguments, **options)["spec"])


def deployment(pods, replicas=1, name="t"):
    return thing("apps/v1", "Deployment", name, spec={"replicas": replicas, "template": pods})


def stateful_set(pods, replicas=2):
    return thing("apps/v1", "StatefulSet", spec={"replicas": replicas, "serviceName": "t", "template": pods})


def job(command, count=2, mode="Indexed", name="t", **options):
    pods = template(command, **{"subdomain": "t", "restartPolicy": "Never"} | options)
    spec = {"completionMode": mode, "completions": count, "parallelism": count, "template": pods}
    return thing("batch/v1", "Job", name, spec=spec)


def replicated(pods, count=2, replicas=1, name="w"):
    spec = {"parallelism": count, "completions": count, "template": pods}
    return {"name": name, "replicas": replicas, "template": {"spec": spec}}


def jobset(*jobs, **spec):
    return thing("jobset.x-k8s.io/v1alpha2", "JobSet", spec={"replicatedJobs": list(jobs)} | spec)


def pytorch_job(command, workers=1, masters=1, worker_env=None, env=None, name="pytorch", **spec):
    roles = {"Worker": {"replicas": workers, "template": template(command, name=name, env=worker_env or env)}}
    if masters:
        roles["Master"] = {"replicas": masters, "template": template(command, name=name, env=env)}
    return thing("kubeflow.org/v1", "PyTorchJob", spec={"pytorchReplicaSpecs": roles} | spec)


def mpi_job(command, workers=None, launcher=None, version="v2beta1", **spec):
    roles = {
        "Launcher": {"template": template(command, **{"gpus": 0} | (launcher or {}))},
        "Worker": {"replicas": 2, "template": workers or template()},
    }
    return thing(f"kubeflow.org/{version}", "MPIJob", spec={"slotsPerWorker": 8, "mpiReplicaSpecs": roles} | spec)


def runtime(policy, pods=None):
    names = ["launcher", "node"] if "mpi" in policy else ["node"]
    jobs = [{"name": name, "template": {"spec": {"template": pods or template(name="node")}}} for name in names]
    jobs[0]["template"]["metadata"] = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}
    spec = {"mlPolicy": policy, "template": {"spec": {"replicatedJobs": jobs}}}
    return thing("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "torch", spec=spec)


def train_job(line, patches=(), **trainer):
    trainer = {"numNodes": 2, "command": ["sh", "-c", line]} | trainer
    spec = {"runtimeRef": {"name": "torch"}, "trainer": trainer, "runtimePatches": list(patches)}
    return thing("trainer.kubeflow.org/v1alpha1", "TrainJob", spec=spec)


def leader_worker_set(workers, leader=None, size=2):
    group = {"size": size, "workerTemplate": workers} | ({"leaderTemplate": leader} if leader else {})
    return thing("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec={"replicas": 3, "leaderWorkerTemplate": group})


def ray_groups(workers=None, **group):
    """The head has no GPU."""
    group = {"groupName": "g", "replicas": 2, "template": workers or template(container={"volumeMounts": []})} | group
    return {"headGroupSpec": {"template": template(gpus=0)}, "workerGroupSpecs": [group]}


def ray_job(entrypoint, cluster=None, **spec):
    return thing(
        "ray.io/v1", "RayJob", spec={"entrypoint": entrypoint, "rayClusterSpec": cluster or ray_groups()} | spec
    )


def volcano_job(plugins, master, workers=None, first="master"):
    tasks = [
        {"name": first, "replicas": 1, "template": master},
        {"name": "worker", "replicas": 2, "template": workers or master},
    ]
    return thing("batch.volcano.sh/v1alpha1", "Job", spec={"plugins": dict.fromkeys(plugins, []), "tasks": tasks})


class Dumper(yaml.SafeDumper):
    """Writes a script as a block, as people do."""

    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


Dumper.add_representer(str, Dumper.represent_str)


def as_yaml(*objects):
    return yaml.dump_all(objects, Dumper=Dumper, sort_keys=False, width=1000)


class Linted:
    def __init__(self, text, *arguments):
        self.done = preflight("lint", "--format=json", *arguments, "-", input=text)
        self.lines = text.splitlines()
        self.reports = [json.loads(line) for line in self.done.stdout.splitlines()]
        self.ranks = [(report["plan"] or {}).get("ranks") for report in self.reports]
        self.alarms = [each for report in self.reports for each in report["findings"] if each["severity"] != "info"]

    def line_of(self, finding):
        return self.lines[finding["location"]["line"] - 1]


def lint(*objects, profile="dgx-h100"):
    return Linted(as_yaml(*objects), *(["--profile", profile] if profile else []))
