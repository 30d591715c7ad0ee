"""A namespace on the API server of kube-apiserver.sh."""

import contextlib
import json
import os
import signal
import subprocess
import uuid

from launchers.manifests import FOLDER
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

    def is_tainted(self, node):
        taints = self.get("node", node)["spec"].get("taints", [])
        return any(taint["key"] == "ncclpreflight/node-fault" for taint in taints)

    @contextlib.contextmanager
    def tainting_broken_nodes(self):
        command = [FOLDER / "taint-broken-nodes.sh", "train", "--namespace", self.name]
        with subprocess.Popen(command, start_new_session=True) as watcher:
            try:
                yield
            finally:
                os.killpg(watcher.pid, signal.SIGTERM)
