"""The manifests on a real API server and Job controller. Run it under kube-apiserver.sh.

There is no kubelet and no scheduler, so the tests place pods and report how their containers ended.
"""

import json
import os
import signal
import subprocess
import uuid

import pytest

from launchers.manifests import FOLDER, pod_spec
from launchers.waiting import wait_until
from support import run


class Namespace:
    def __init__(self, security):
        self.name = uuid.uuid4().hex
        labels = {"pod-security.kubernetes.io/enforce": security}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name, "labels": labels}})
        wait_until(lambda: self.get("serviceaccounts")["items"])

    def kubectl(self, *arguments, check=True, **options):
        return run("kubectl", "--namespace", self.name, *arguments, check=check, **options)

    def create(self, thing, **options):
        return self.kubectl("create", "--validate=strict", "-f", "-", input=json.dumps(thing), **options)

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "-o", "json").stdout)

    def start_job(self):
        self.kubectl("apply", "--validate=strict", "-f", FOLDER / "indexed-job.yaml")
        return wait_until(lambda: len(pods := self.pods()) == 2 and pods)

    def pods(self):
        return [pod["metadata"]["name"] for pod in self.get("pods")["items"]]

    def job_conditions(self):
        return {condition["reason"] for condition in self.get("job", "train")["status"].get("conditions", [])}

    def end(self, pod, status, message):
        """Places the pod on a new node, which has the pod's name, and ends its main container."""
        self.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": pod}})
        self.create({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": pod}})
        state = {"terminated": {"exitCode": status, "message": message}}
        patch = {"status": {"phase": "Failed", "containerStatuses": [{"name": "train", "state": state}]}}
        self.kubectl("patch", "pod", pod, "--subresource=status", "--type=merge", "--patch", json.dumps(patch))

    def is_tainted(self, node):
        taints = self.get("node", node)["spec"].get("taints", [])
        return any(taint["key"] == "ncclpreflight/node-fault" for taint in taints)


@pytest.mark.parametrize("name", ["check-in-init", "check-in-main"])
def test_the_pods_are_admitted_under_baseline_security(name):
    namespace = Namespace("baseline")
    namespace.kubectl("apply", "--validate=strict", "-f", FOLDER / f"{name}.yaml")
    assert namespace.pods() == ["train"]


@pytest.mark.parametrize("name", ["indexed-job", "kubeflow-pytorchjob"])
def test_the_templates_need_more_than_baseline_security_for_ipc_lock(name):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train"}, "spec": pod_spec(name)}
    assert Namespace("privileged").create(pod).returncode == 0
    assert "IPC_LOCK" in Namespace("baseline").create(pod, check=False).stderr


def test_a_jobs_mistake_ends_the_job():
    namespace = Namespace("privileged")
    namespace.end(namespace.start_job()[0], 11, "NO-GO shm.too-small: ...")
    assert wait_until(namespace.job_conditions) == {"PodFailurePolicy"}


def test_a_node_fault_is_retried_and_only_its_node_is_tainted():
    namespace = Namespace("privileged")
    unrelated, broken = namespace.start_job()
    command = [FOLDER / "taint-broken-nodes.sh", "train", "--namespace", namespace.name]
    with subprocess.Popen(command, start_new_session=True) as watcher:
        try:
            namespace.end(unrelated, 10, "")  # the training program's own status
            namespace.end(broken, 10, "NO-GO gpu.lost: ...")
            wait_until(lambda: namespace.is_tainted(broken))
        finally:
            os.killpg(watcher.pid, signal.SIGTERM)
    assert not namespace.is_tainted(unrelated)
    wait_until(lambda: len(namespace.pods()) == 4)
    assert namespace.job_conditions() == set()
