"""The commands of the manifests' containers, run in turn on a simulated GPU node."""

import re

import pytest

from launchers.manifests import pod_spec, shell_line, workload

POD = """
base = "h200"
container = true
hosts = "127.0.0.1 localhost\\n10.0.0.11 node-001\\n10.0.0.10 train-0.train\\n"
env.KUBERNETES_SERVICE_HOST = "10.96.0.1"
files."/preflight/.volume" = ""
files."/dev/termination-log" = ""
files."/usr/bin/torchrun" = "#!/bin/sh\\necho started $* with NCCL_SOCKET_IFNAME=$NCCL_SOCKET_IFNAME\\n"
"""
KUBEFLOW = 'env.PET_NNODES = "2"\nenv.PET_NPROC_PER_NODE = "8"\nenv.PET_MASTER_ADDR = "train-0.train"\n'
LOST_GPU = "gpu.3.lost = true"
SMALL_SHM = 'shm.size = "1M"'


def run_pod(node, name, case=""):
    """Returns the result, and the termination log."""
    spec = pod_spec(name)
    lines = map(shell_line, spec["initContainers"] + spec["containers"])
    script = " && ".join(lines).replace("$(JOB_COMPLETION_INDEX)", "1")
    pod = node(POD + (KUBEFLOW if name.startswith("kubeflow") else "") + case)
    done = pod.shell(f"{script}; status=$?; cp /dev/termination-log {pod.folder}; exit $status")
    return done, (pod.folder / "termination-log").read_text()


def action_for(status):
    rules = workload("indexed-job")["spec"]["podFailurePolicy"]["rules"]
    return next(rule["action"] for rule in rules if status in rule["onExitCodes"]["values"])


@pytest.mark.parametrize("name", ["check-in-init", "check-in-main", "indexed-job", "kubeflow-pytorchjob"])
def test_a_sound_pod_starts_and_a_broken_node_stops_it(node, name):
    done, message = run_pod(node, name)
    assert done.returncode == 0 and "started " in done.stdout and message.startswith("GO "), done.stderr
    assert "WARN" not in message
    done, message = run_pod(node, name, LOST_GPU)
    assert done.returncode != 0 and "started " not in done.stdout and message.startswith("NO-GO gpu.lost")


def test_the_init_container_leaves_the_main_containers_matters_alone(node):
    done, message = run_pod(node, "check-in-init", SMALL_SHM + "\nnccl.system.present = false")
    assert done.returncode == 0 and "FAIL" not in message and "WARN" not in message


def test_the_init_containers_advice_reaches_the_main_container(node):
    bridge = 'net.cni0 = {kind = "bridge", order = 10, addresses = ["10.244.1.1/24"]}'
    done, _ = run_pod(node, "check-in-init", bridge + '\nenv.NCCLPREFLIGHT_NNODES = "2"')
    assert done.returncode == 0 and re.search(r"(?m)^started .* NCCL_SOCKET_IFNAME=\S+$", done.stdout), done.stdout


def test_the_job_retries_a_node_fault_and_stops_for_its_own_mistake(node):
    assert action_for(run_pod(node, "indexed-job", LOST_GPU)[0].returncode) == "Count"
    for mistake in (SMALL_SHM, 'env.NCCLPREFLIGHT_PROFILE = "h2000"'):
        assert action_for(run_pod(node, "indexed-job", mistake)[0].returncode) == "FailJob"


def test_kubeflow_gets_a_retryable_status_only_for_a_node_fault(node):
    statuses = [run_pod(node, "kubeflow-pytorchjob", case)[0].returncode for case in (SMALL_SHM, LOST_GPU)]
    assert 0 < statuses[0] < 128 <= statuses[1]


def test_fixes_speak_the_platforms_language(node):
    case = SMALL_SHM + '\nlimits = {memlock = "64K", ipc_lock = false}'
    in_pod = run_pod(node, "indexed-job", case)[1]
    assert "emptyDir: {medium: Memory}" in in_pod and "add: [IPC_LOCK]" in in_pod
    in_docker = node(f'base = "h200"\ncontainer = true\n{case}').preflight("--nnodes=2", "--format=brief").stdout
    assert "--shm-size=" in in_docker and "--ulimit memlock=-1" in in_docker
