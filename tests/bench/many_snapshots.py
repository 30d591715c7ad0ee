"""Judging 5,000 snapshots, against only parsing them with jq."""

import json
import tempfile
from pathlib import Path

from bench.timing import measure, peak_mib, show

from support import BINARY, ROOT, alarms, preflight, report_of

COUNT = 5000


def make_distinct(node, number):
    """As in a real fleet, no two have the same name, address, GPUs or readings."""
    text = json.dumps(node, separators=(",", ":")).replace(node["host"], f"node{number:04}")
    text = text.replace("10.0.0.11", f"10.0.{number // 250}.{number % 250 + 1}")
    for gpu in node["nvml"]["gpus"]:
        text = text.replace(gpu["uuid"], f"{gpu['uuid'][:-4]}{number:04}")
    node = json.loads(text)
    node["system"]["uptime"] += number
    for gpu in node["nvml"]["gpus"]:
        gpu["temperature"] = 30 + (number + gpu["index"]) % 9
    return node


def leave(_node, _number):
    pass


def break_a_port(node, number):
    node["devices"]["adapters"][number % 8]["ports"][0]["state"] = "down"
    node["verbs"]["devices"][number % 8]["ports"][0]["active"] = False


def write_snapshots(path, example, change, count):
    original = json.loads((ROOT / f"examples/{example}.json").read_text())
    with path.open("w") as file:
        for number in range(count):
            node = make_distinct(original, number)
            change(node, number)
            print(json.dumps(node, separators=(",", ":")), file=file)


def against_jq(what, example, change, alarm):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "snapshots.json"
        write_snapshots(path, example, change, COUNT)
        as_job, as_fleet = [BINARY, "--from", path], [BINARY, "fleet", path]
        report = report_of(preflight("--format=json", "--from", path))
        assert report["nodes_checked"] == COUNT and (alarm in alarms(report) if alarm else not alarms(report))
        job, fleet, jq = measure([as_job, as_fleet, ["jq", "-c", ".host", path]], 3)
        for name, seconds, command in (("--from", job, as_job), ("fleet", fleet, as_fleet)):
            figure = f"{seconds / jq:.2f} ({seconds:.1f} s / {jq:.1f} s), {peak_mib(command):.0f} MiB"
            show(f"{name} on 5,000 {what}, against jq", figure, "goal 1, 256 MiB")


def folder_against_jq():
    """As a site keeps them: a file for each host and day, judged by a learnt profile."""
    original = json.loads((ROOT / "examples/healthy-h200.json").read_text())
    hosts = COUNT // 2
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{number}.json" for number in range(COUNT)]
        for number, file in enumerate(files):
            node = make_distinct(original, number % hosts) | {"taken_at": 1_900_000_000 + number // hosts * 86400}
            file.write_text(json.dumps(node, separators=(",", ":")) + "\n")
        profile = Path(folder) / "learnt.toml"
        profile.write_text(preflight("profile", "learn", *files[:3], check=True).stdout)
        command = [BINARY, "fleet", folder, "--profile", profile, f"--hosts=node[0000-{hosts - 1:04}]"]
        assert report_of(preflight(*command[1:], "--format=json"))["counts"]["pass"] == hosts
        fleet, jq = measure([command, ["jq", "-c", ".host", *files]], 3)
        figure = f"{fleet / jq:.2f} ({fleet:.1f} s / {jq:.1f} s), {peak_mib(command):.0f} MiB"
        show("fleet on a folder of 5,000 files with a learnt profile, against jq", figure, "goal 1, 256 MiB")


folder_against_jq()
against_jq("healthy nodes", "healthy-h200", leave, None)
against_jq("nodes with a dead port each", "healthy-h200", break_a_port, "rdma.port-down")
against_jq("nodes with several mistakes to cure", "misconfigured-container", leave, "limits.memlock")
