"""Kubernetes' own controllers make the pods of pods.yaml, to which the unit tests hold ours. No kubelet runs."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest
import yaml

OBJECTS = yaml.safe_load_all(Path(__file__).with_name("pods.yaml").read_text())
BUILT_IN = {each["metadata"]["name"]: each for each in OBJECTS if each["apiVersion"] in ("batch/v1", "apps/v1")}


def kubectl(*arguments, **options):
    return subprocess.run(["kubectl", *arguments], check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def pods_once_there_are(count, name):
    """Those of two looks in a row, so that a controller that makes more is caught."""
    earlier = []
    for _ in range(120):
        pods = json.loads(kubectl("get", "pods", "-o", "json"))["items"]
        pods = [pod for pod in pods if pod["metadata"]["name"].startswith(name + "-")]
        if len(earlier) == len(pods) >= count:
            break
        earlier = pods
        time.sleep(0.5)
    return pods


def variables_of(pod):
    """In the order of the pod's list, as the kubelet takes them."""
    values = {}
    for entry in pod["spec"]["containers"][0].get("env", []):
        if "valueFrom" in entry:
            table, key = re.fullmatch(
                r"metadata\.(\w+)\['(.*)'\]", entry["valueFrom"]["fieldRef"]["fieldPath"]
            ).groups()
            values[entry["name"]] = pod["metadata"][table][key]
        else:
            values[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda use: values.get(use[1], use[0]), entry["value"])
    return values


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_controller_makes_the_expected_pods(name):
    workload = dict(BUILT_IN[name])
    expected = workload.pop("expected")
    kubectl("create", "-f", "-", input=json.dumps(workload))
    pods = pods_once_there_are(expected["count"], name)
    assert len(pods) == expected["count"]
    assert {pod["spec"].get("subdomain") for pod in pods} == {expected.get("subdomain")}
    made = {pod["spec"].get("hostname"): variables_of(pod) for pod in pods}
    for host, wanted in expected.get("pods", {}).items():
        assert {variable: made[host].get(variable) for variable in wanted} == wanted
