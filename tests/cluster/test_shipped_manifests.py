"""The containers of the TrainJob and of the LeaderWorkerSet, as two pods on simulated GPU nodes."""

import re

import pytest
from launchers.manifests import pod_specs, shell_line

from support import BINARY
from support.hosts import on_gpu_hosts

NODE = """
base = "h200"
container = true
env.KUBERNETES_SERVICE_HOST = "10.96.0.1"
files."/preflight/.volume" = ""
files."/dev/termination-log" = ""
files."/usr/bin/vllm" = "#!/bin/sh\\necho started $*\\n"
"""


def run_group(node, pods, before):
    """Each pod is its variables and its containers. Returns each one's status, output and termination message."""
    script = f"cd {node.folder}; {before}\n"
    for i, (variables, containers) in enumerate(pods, 1):
        lines = " && ".join(map(shell_line, containers)).replace("$0", str(BINARY))
        lines = re.sub(r"\$\((\w+)\)", lambda name, known=variables: str(known[name[1]]), lines)
        exports = " ".join(f"{name}={value}" for name, value in variables.items())
        mounts = f"touch {i}.message; mount --bind {i}.message /dev/termination-log; mount -t tmpfs none /preflight"
        (node.folder / f"{i}.sh").write_text(f"{mounts}; export {exports}\n{lines}")
        script += f"(/run/on n{i} sh {i}.sh >{i}.out 2>&1; echo $? >{i}.status) &\n"
    on_gpu_hosts(node, len(pods), script + "wait", check=True)
    ends = ("status", "out", "message")
    return [[(node.folder / f"{i + 1}.{end}").read_text().strip() for end in ends] for i in range(len(pods))]


def train_job():
    (spec,) = pod_specs("kubeflow-trainjob")
    shared = {"PET_NNODES": 2, "PET_NPROC_PER_NODE": "auto", "PET_MASTER_ADDR": "n1", "PET_MASTER_PORT": 29500}
    return [(shared | {"PET_NODE_RANK": rank}, spec["initContainers"]) for rank in range(2)]


def leader_worker_set():
    shared = {"LWS_LEADER_ADDRESS": "n1", "LWS_GROUP_SIZE": 2}
    specs = enumerate(pod_specs("leader-worker-set"))
    return [(shared | {"LWS_WORKER_INDEX": i}, spec["initContainers"] + spec["containers"]) for i, spec in specs]


@pytest.mark.parametrize("pods, starts_server", [(train_job(), False), (leader_worker_set(), True)])
def test_sound_pods_all_go(node, pods, starts_server):
    for status, output, message in run_group(node(NODE), pods, ":"):
        assert (status, message[:3], "WARN" in message) == ("0", "GO ", False), output
        assert "2 of 2 nodes checked" in output and ("started serve" in output) == starts_server


@pytest.mark.parametrize("pods", [train_job(), leader_worker_set()])
def test_one_pods_fault_stops_both(node, pods):
    drop_trials = "add rule ip filter input tcp dport 30000-65535 tcp flags == syn reject with tcp reset"
    table = "add table ip filter; add chain ip filter input { type filter hook input priority 0; }"
    for status, output, message in run_group(node(NODE), pods, f"ip netns exec n2 nft '{table}; {drop_trials}'"):
        assert status != "0" and message.startswith("NO-GO cluster.path-broken") and "started" not in output, output
        assert "--exclude" not in output
