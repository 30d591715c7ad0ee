"""Each node's metrics carry its own name."""

import re
import time

import pytest

from support import preflight
from support.fleets import BAD_MEMORY, DEAD_PORT, EARLIER_RELEASE, NOON, OLD_DRIVER, lines, snapshot_of

NODES = [
    snapshot_of("node1", EARLIER_RELEASE),
    snapshot_of("node2", OLD_DRIVER, {"taken_at": NOON + 2}),
    snapshot_of("node3", BAD_MEMORY, {"taken_at": NOON + 3}),
]


def metrics_of(command, snapshots):
    return preflight("--format", "prometheus", command, "-", input=lines(snapshots)).stdout


def by_host(metrics, name, labels=""):
    found = re.findall(rf'(?m)^ncclpreflight_{name}{{host="(\w*)".*{labels}.*}} (\d+)$', metrics)
    return {host: int(value) for host, value in found}


@pytest.mark.parametrize("command", ["fleet", "--from"])
def test_each_node_has_its_own_series_and_time(command):
    metrics = metrics_of(command, NODES)
    assert by_host(metrics, "go") == {"node1": 1, "node2": 1, "node3": 0}
    assert by_host(metrics, "findings", "gpu.remap-failed") == {"node3": 1}
    assert by_host(metrics, "snapshot_timestamp_seconds") == {"node2": NOON + 2, "node3": NOON + 3}
    assert list(by_host(metrics, "checks", "passed")) == list(by_host(metrics, "info")) == ["node1", "node2", "node3"]


def test_a_difference_is_the_odd_nodes():
    assert by_host(metrics_of("fleet", NODES), "fleet_difference", 'trait="driver"') == {"node2": 1}
    assert by_host(metrics_of("--from", NODES), "findings", "cluster.different-driver") == {"node2": 1}


def test_a_node_that_is_sound_alone_can_stop_its_job():
    odd = snapshot_of("node3", {"software/resolutions/0/nccl/version": "2.29.7"})
    metrics = metrics_of("--from", [snapshot_of("node1"), snapshot_of("node2"), odd])
    assert by_host(metrics, "go") == {"node1": 1, "node2": 1, "node3": 0} and "ncclpreflight_job_go 0\n" in metrics


@pytest.mark.parametrize("command", ["fleet", "--from"])
@pytest.mark.parametrize("count", [1, 2])
def test_one_host_has_each_series_once(command, count):
    metrics = metrics_of(command, [NODES[2]] * count)
    series = [line.rpartition(" ")[0] for line in metrics.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) and by_host(metrics, "snapshot_timestamp_seconds") == {"node3": NOON + 3}


def test_a_default_format_holds_only_if_fleet_has_it():
    def printed(form):
        return preflight("fleet", "-", input=lines(NODES), env={"NCCLPREFLIGHT_FORMAT": form}).stdout

    assert printed("prometheus").startswith("# HELP") and printed("brief").startswith("FAIL  3 nodes")


@pytest.mark.parametrize("command", ["fleet", "--from"])
def test_a_finding_names_its_gpu_or_port_and_its_action(command):
    metrics = metrics_of(command, [*NODES, snapshot_of("node4", DEAD_PORT)])
    assert by_host(metrics, "device_findings", 'id="gpu.remap-failed".*gpu="2"') == {"node3": 1}
    assert by_host(metrics, "device_findings", 'id="rdma.port-down".*port="mlx5_3:1"') == {"node4": 1}
    assert by_host(metrics, "action", "service")["node3"] == 1


def test_a_check_that_cannot_start_says_so_in_its_metrics(tmp_path):
    file = tmp_path / "node.prom"
    done = preflight("--context=prolog", "--profile=h2000", "--output", f"prometheus={file}")
    assert (done.returncode, "h2000" in done.stderr) == (0, True)
    ran, judged = re.findall(r"(?m)^ncclpreflight_(?:last_run_timestamp_seconds|judged){.*} (\d+)$", file.read_text())
    assert abs(int(ran) - time.time()) < 3600 and judged == "0"
