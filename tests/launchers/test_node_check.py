"""The DaemonSet's script, run on a simulated node as node-problem-detector would run it."""

import json
import shlex

import pytest

from launchers.manifests import objects, pod_spec, shell_line

FILES = objects("node-check")[0]["data"]
SPEC = pod_spec("node-check")
(DETECTOR,) = SPEC["containers"]
CONDITIONS = {0: "False", 1: "True"}


def check(node, case):
    """The condition's status, its message, and the whole report. The detector's image has no libibverbs."""
    (rule,) = json.loads(FILES["monitor.json"])["rules"]
    variables = " ".join(f"{v['name']}={shlex.quote(v.get('value', 'gpu-node-7'))}" for v in DETECTOR["env"])
    pod = node(f"""base = "h200"
container = true
hostname = "ip-10-0-0-11"
verbs.present = false
nccl.system.present = false
env.KUBERNETES_SERVICE_HOST = "10.96.0.1"
files."/preflight/.volume" = ""
files."{rule["path"]}" = {json.dumps(FILES["check-node"])}
{case}""")
    install = shell_line(SPEC["initContainers"][0])
    done = pod.shell(f"{install} >&2; {variables} {rule['path']}; status=$?; cat /preflight/latest.txt; exit $status")
    message, _, report = done.stdout.partition("\n")
    return CONDITIONS.get(done.returncode, "Unknown"), message, report


def test_it_asks_for_no_device():
    for container in SPEC["initContainers"] + SPEC["containers"]:
        assert {name for kind in container.get("resources", {}).values() for name in kind} <= {"cpu", "memory"}


def test_a_sound_node_whose_gpus_are_busy_is_a_go_under_the_nodes_name(node):
    busy = """gpus = {compute_mode = "exclusive_process", memory_used = "130G"}
gpu.0.processes = [{pid = 48211, name = "python", memory = "130G"}]"""
    condition, message, report = check(node, busy)
    assert (condition, "WARN" in report) == ("False", False), report
    assert "gpu-node-7" in report and "ip-10-0-0-11" not in message + report


@pytest.mark.parametrize(
    "case, check_id",
    [
        ("gpu.3.lost = true", "gpu.lost"),
        ("gpu.1.remap_failed = true", "gpu.remap-failed"),
        (
            'env.NCCLPREFLIGHT_PROFILE = "dgx-h200"\nhca.mlx5_3 = {state = "down", phys_state = "polling"}',
            "rdma.port-down",
        ),
    ],
)
def test_a_fault_sets_the_condition(node, case, check_id):
    condition, message, report = check(node, case)
    assert condition == "True" and message.startswith(f"NO-GO {check_id}"), report


@pytest.mark.parametrize(
    "case, reason",
    [
        ("nvml.present = false\ncuda.present = false", "GPUs could not be looked at"),
        ("gpus.granted = false", "GPUs could not be looked at"),
        ("gpu.5.granted = false", "sees 7 of the node's 8 GPUs"),
        ('env.NCCLPREFLIGHT_PROFILE = "h2000"', "gave no verdict"),
    ],
)
def test_what_it_cannot_see_is_unknown(node, case, reason):
    condition, message, report = check(node, case)
    assert condition == "Unknown" and message.startswith("UNSURE") and reason in message, report
