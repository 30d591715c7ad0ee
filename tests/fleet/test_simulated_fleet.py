"""Snapshots as the probes take them, on simulated nodes."""

import json
import time

import pytest

from support import alarms, preflight, report_of
from support.node import Node

CASES = {
    "h1": ("h200", ""),
    "h2": ("h200", ""),
    "capped": ("h200", 'gpu.2.power_limit = 500\ngpus.vbios = "96.00.74.00.01"'),
    "short": ("h200", "gpu.7.present = false"),
    "lost": ("h200", "gpu.2.lost = true"),
    "mute": ("h200", "nvml.calls.nvmlDeviceGetVbiosVersion = 3"),
    "infiniband": ("b200", ""),
    "roce": ("b200-roce", ""),
    "workstation": ("pcie-2gpu", ""),
    "login": ("cpu", ""),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    for host, (base, faults) in CASES.items():
        node = Node(f'base = "{base}"\nhostname = "{host}"\n{faults}', folder)
        (folder / f"{host}.json").write_text(node.preflight("snapshot", check=True).stdout)
    return {host: folder / f"{host}.json" for host in CASES}


def test_only_the_spoilt_nodes_of_a_mixed_fleet_are_odd(files):
    report = report_of(preflight("fleet", "--format", "json", *files.values()))
    nodes = {node["host"]: node for node in report["nodes"]}
    odd = {
        host: [*alarms(node), *(each["trait"] for each in node["differences"])]
        for host, node in nodes.items()
        if node["verdict"] != "pass"
    }
    assert odd == {"lost": ["gpu.lost"], "capped": ["vbios", "power_limit"], "short": ["gpu.missing", "gpus"]}
    assert [kind["nodes"] for kind in report["kinds"]] == [6, 1, 1, 1, 1]
    assert (nodes["mute"]["traits"]["vbios"], nodes["h1"]["traits"]["power_limit"]) == (None, "700 W")
    assert abs(nodes["h1"]["taken_at"] - time.time()) < 86400


def test_two_sound_nodes_do_not_differ(files):
    assert [preflight("diff", files["h1"], files[other]).returncode for other in ("h2", "capped")] == [0, 1]


@pytest.mark.parametrize(
    ("until", "verdicts"), [("2999-01-01", ["pass"] * 3), ("2001-01-01", ["fail", "warn", "pass"])]
)
def test_a_sites_waivers_cover_findings_and_differences_until_they_end(files, until, verdicts):
    waivers = {
        "lost": 'finding = "gpu.lost"',
        "capped": 'finding = "cluster.different-gpus"\nsubject = ["vbios", "power_limit"]',
    }
    site_file = "schema = 1\n" + "".join(
        f'[[waiver]]\n{what}\nhosts = "{host}"\nreason = "on trial"\nuntil = {until}\n'
        for host, what in waivers.items()
    )
    login = Node(f'base = "cpu"\nfiles."/etc/ncclpreflight.toml" = {json.dumps(site_file)}', files["h1"].parent)
    given = [files[host] for host in ("lost", "capped", "h1", "h2")]
    nodes = {node["host"]: node for node in login.report("fleet", *given)["nodes"]}
    assert [nodes[host]["verdict"] for host in ("lost", "capped", "h1")] == verdicts
    assert [len(nodes[host]["waived"]) for host in ("lost", "capped")] == ([1, 2] if until > "2999" else [0, 0])
