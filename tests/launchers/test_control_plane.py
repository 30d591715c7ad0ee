"""The manifests on a real API server and Job controller. Run it under kube-apiserver.sh.

There is no kubelet here, so the tests place pods and report how their containers ended.
"""

import json

import pytest

from launchers.kubernetes import Namespace
from launchers.manifests import FOLDER, pod_spec
from launchers.waiting import wait_until
from support import run


def end(namespace, pod, status, message):
    """Places the pod on a new node, which has the pod's name, and ends its main container."""
    namespace.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": pod}})
    namespace.create({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod}, "target": {"name": pod}})
    state = {"terminated": {"exitCode": status, "message": message}}
    patch = {"status": {"phase": "Failed", "containerStatuses": [{"name": "train", "state": state}]}}
    namespace.kubectl("patch", "pod", pod, "--subresource=status", "--type=merge", "--patch", json.dumps(patch))


@pytest.mark.parametrize("name", ["check-in-init", "check-in-main"])
def test_the_pods_are_admitted_under_baseline_security(name):
    namespace = Namespace("baseline")
    namespace.kubectl("apply", "--validate=strict", "-f", FOLDER / f"{name}.yaml")
    assert namespace.pods() == ["train"]


@pytest.mark.parametrize("name", ["indexed-job", "kubeflow-pytorchjob", "kubeflow-trainjob", "leader-worker-set"])
def test_the_templates_need_more_than_baseline_security_for_ipc_lock(name):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train"}, "spec": pod_spec(name)}
    assert Namespace("privileged").create(pod).returncode == 0
    assert "IPC_LOCK" in Namespace("baseline").create(pod, check=False).stderr


def test_the_daemon_set_is_admitted_and_may_set_a_nodes_condition():
    run("kubectl", "apply", "--validate=strict", "-f", FOLDER / "node-check.yaml", check=True)
    may = ["kubectl", "auth", "can-i", "--as=system:serviceaccount:kube-system:ncclpreflight", "patch", "nodes"]
    wait_until(lambda: run(*may, "--subresource=status").stdout == "yes\n")
    assert run(*may).stdout == "no\n"


def test_a_jobs_mistake_ends_the_job():
    namespace = Namespace("privileged")
    end(namespace, namespace.start_job()[0], 11, "NO-GO shm.too-small: ...")
    assert wait_until(namespace.job_conditions) == {"PodFailurePolicy"}


def test_a_node_fault_is_retried_and_only_its_node_is_tainted():
    namespace = Namespace("privileged")
    unrelated, broken = namespace.start_job()
    with namespace.tainting_broken_nodes():
        end(namespace, unrelated, 10, "")  # the training program's own status
        end(namespace, broken, 10, "NO-GO gpu.lost: ...")
        wait_until(lambda: namespace.is_tainted(broken))
    assert not namespace.is_tainted(unrelated)
    wait_until(lambda: len(namespace.pods()) == 4)
    assert namespace.job_conditions() == set()
