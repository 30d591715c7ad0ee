"""The manifests on two real kubelets with containerd. Run it under kube-apiserver.sh.

No node has a GPU. Each is told that it has some, and its own site file decides what the tool makes of that.
"""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from launchers.cgroups import can_make_cgroups, in_new_cgroups
from launchers.images import ARCHIVE
from launchers.kubernetes import Namespace
from launchers.manifests import workload
from launchers.waiting import wait_until
from support import run

SOUND, BROKEN = "n1", "n2"
SITE_FILES = {SOUND: 'skip = "gpu,binding"', BROKEN: 'profile = "h200"'}
DEVICES = {"nvidia.com/gpu": "16", "rdma/ib": "16"}


def start_node(stack, name):
    private = ["unshare", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]
    script = [Path(__file__).with_name("kubelet.sh"), name[1:], ARCHIVE, f"schema = 1\n{SITE_FILES[name]}"]
    lab = Path(os.environ["KUBE_LAB"])
    node = stack.enter_context(subprocess.Popen([*in_new_cgroups(stack, f"{lab.name}-{name}"), *private, *script]))
    stack.callback(node.kill)
    wait_until(lambda: run("kubectl", "wait", "--for=condition=Ready", f"node/{name}", "--timeout=5s").returncode == 0)
    patch = json.dumps({"status": {"capacity": DEVICES, "allocatable": DEVICES}})
    run("kubectl", "patch", "node", name, "--subresource=status", "--type=merge", "--patch", patch, check=True)


@pytest.fixture(scope="module", autouse=True)
def nodes():
    if not can_make_cgroups():
        pytest.skip("a kubelet is tested on cgroup v1 only")
    with contextlib.ExitStack() as stack:
        for name in SITE_FILES:
            start_node(stack, name)
        yield


def adapted(name, **placement):
    """The manifest with the node's site file, and with no registry."""
    manifest = workload(name)
    spec = manifest["spec"].get("template", manifest)["spec"]
    spec |= placement
    spec["volumes"].append({"name": "site", "hostPath": {"path": "/run/site.toml"}})
    for container in spec["initContainers"] + spec["containers"]:
        container["imagePullPolicy"] = "Never"
        container["volumeMounts"].append({"name": "site", "mountPath": "/etc/ncclpreflight.toml"})
    return manifest


def on(node):
    return {"nodeSelector": {"kubernetes.io/hostname": node}}


def run_pod(manifest):
    """Its phase, its termination messages by the manual's command, and the main container's log."""
    namespace = Namespace("privileged")
    namespace.create(manifest)
    wait_until(lambda: namespace.get("pod", "train")["status"]["phase"] in ("Succeeded", "Failed"), 120)
    message = namespace.kubectl("get", "pod", "train", "-o", "jsonpath={..terminated.message}").stdout
    log = namespace.kubectl("logs", "train", "--container", "train", check=False).stdout
    return namespace.get("pod", "train")["status"]["phase"], message, log


@pytest.mark.parametrize("name", ["check-in-init", "check-in-main"])
def test_a_go_starts_torchrun(name):
    phase, message, log = run_pod(adapted(name, **on(SOUND)))
    assert (phase, message[:3], "torchrun --n" in log) == ("Succeeded", "GO ", True), message


@pytest.mark.parametrize("name", ["check-in-init", "check-in-main"])
def test_a_no_go_leaves_its_reason_and_starts_nothing(name):
    phase, message, log = run_pod(adapted(name, **on(BROKEN)))
    assert (phase, "torchrun --n" in log) == ("Failed", False) and message.startswith("NO-GO gpu.missing: ")


def test_the_runtimes_own_dev_shm_ends_the_job_and_the_fix_names_the_volume():
    job = adapted("indexed-job", **on(SOUND))
    (container,) = job["spec"]["template"]["spec"]["containers"]
    container["volumeMounts"] = [mount for mount in container["volumeMounts"] if mount["name"] != "shm"]
    namespace = Namespace("privileged")
    namespace.create(job)
    assert wait_until(namespace.job_conditions, 120) == {"PodFailurePolicy"}
    messages = namespace.kubectl("get", "pods", "-o", "jsonpath={..terminated.message}").stdout
    assert "shm.too-small" in messages and "emptyDir: {medium: Memory}" in messages


def test_a_job_that_meets_a_broken_node_completes_on_another():
    broken = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [BROKEN]}]}
    drawn = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": broken}]}
    namespace = Namespace("privileged")
    with namespace.tainting_broken_nodes():
        namespace.create(adapted("indexed-job", affinity={"nodeAffinity": drawn}))
        assert wait_until(namespace.job_conditions, 240) == {"CompletionsReached"}
    ends = {(pod["spec"]["nodeName"], pod["status"]["phase"]) for pod in namespace.get("pods")["items"]}
    assert ends == {(BROKEN, "Failed"), (SOUND, "Succeeded")}
    assert [namespace.is_tainted(node) for node in (SOUND, BROKEN)] == [False, True]
    run("kubectl", "taint", "node", BROKEN, "ncclpreflight/node-fault-", check=True)
