"""Reads packaging/kubernetes."""

import yaml

from support import ROOT

FOLDER = ROOT / "packaging/kubernetes"


def workload(name):
    return list(yaml.safe_load_all((FOLDER / f"{name}.yaml").read_text()))[-1]


def pod_spec(name):
    spec = workload(name)["spec"]
    if "pytorchReplicaSpecs" in spec:
        spec = spec["pytorchReplicaSpecs"]["Worker"]
    return spec["template"]["spec"] if "template" in spec else spec
