"""How `fleet` groups nodes and finds the odd ones."""

import json

import pytest

from support import alarms, preflight, report_of
from support.fleets import (
    BAD_MEMORY,
    DEAD_PORT,
    EARLIER_RELEASE,
    NOON,
    OLD_DRIVER,
    OTHER_PRODUCT,
    fleet,
    lines,
    snapshot_of,
    without_gpus,
)

NO_ADAPTERS = {"devices/adapters": [], "verbs/devices": []}
LOW_MEMLOCK = {
    "system/limits/may_lock_memory": False,
    "system/limits/resources/memlock": {"soft": 65536, "hard": 65536},
}
DIFFERENCES = {
    "driver": (OLD_DRIVER, "580.59.01", "580.65.06"),
    "firmware": ({"devices/adapters/*/firmware": "28.39.1002"}, "28.39.1002", "28.43.1014"),
    "vbios": ({"nvml/gpus/5/vbios": "96.00.74.00.01"}, "96.00.74.00.01 and 96.00.A5.00.03", "96.00.A5.00.03"),
    "power_limit": ({"nvml/gpus/5/power_limit": 500}, "500 to 700 W", "700 W"),
    "kernel": ({"system/platform/kernel": "6.8.1"}, "6.8.1", "6.8.0"),
    "rails": ({"devices/adapters/*/ports/0/rate": 200}, "8 x 200 Gb/s InfiniBand", "8 x 400 Gb/s InfiniBand"),
    "gpus": (without_gpus(1), "7", "8"),
}


def nodes(*changes):
    """node1 has the first change, and so on."""
    return [snapshot_of(f"node{number}", change) for number, change in enumerate(changes, 1)]


def judged(snapshots, *arguments):
    return report_of(fleet(snapshots, "--format", "json", *arguments))


def verdicts(report):
    return {node["host"]: node["verdict"] for node in report["nodes"] if node["verdict"] != "pass"}


def kinds(report):
    return [kind["hosts"] for kind in report["kinds"]]


def test_a_sound_fleet_of_two_kinds_is_two_host_lists():
    snapshots = nodes({}, {}, {}, OTHER_PRODUCT | OLD_DRIVER, OTHER_PRODUCT | OLD_DRIVER)
    done = fleet(snapshots)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "PASS  5 nodes of 2 kinds    5 pass")
    assert "node[1-3]" in done.stdout and "node[4-5]" in done.stdout
    assert fleet(snapshots, "--quiet").stdout == ""


@pytest.mark.parametrize("trait", DIFFERENCES)
def test_the_node_that_differs_from_its_peers_comes_first(trait):
    change, value, usual = DIFFERENCES[trait]
    report = judged(nodes({}, {}, change, {}))
    assert (verdicts(report), kinds(report), report["go"]) == ({"node3": "warn"}, ["node[1-4]"], True)
    assert report["nodes"][0]["differences"] == [{"trait": trait, "value": value, "usual": usual, "waived": False}]


def test_the_table_has_a_row_for_each_way_of_being_odd():
    text = fleet(nodes({}, OLD_DRIVER, {}, OLD_DRIVER, BAD_MEMORY, {}, DEAD_PORT)).stdout
    rows = [line.split()[:2] for line in text.splitlines()[1:] if line.startswith(("FAIL", "WARN"))]
    assert rows == [["FAIL", "node5"], ["WARN", "node7"], ["WARN", "node[2,4]"]]
    assert text.index("gpu.remap-failed") < text.index("node[1,3,6]") and "--exclude=node5\n" in text
    assert "rdma.port-down" in text and "rails:" not in text


def test_a_long_table_still_names_every_odd_node():
    snapshots = nodes(*({"system/platform/kernel": f"6.9.{number}"} for number in range(23)), {}, {})
    assert "node[21-23]  (3 more" in fleet(snapshots).stdout
    assert fleet(snapshots, "--verbose").stdout.count("kernel: 6.9.") == 23


def test_each_node_is_judged_by_its_own_profile():
    four = without_gpus(4) | OTHER_PRODUCT
    report = judged(
        nodes({"profile": {"name": "h200", "text": ""}}, four | {"profile": {"name": "h200", "text": ""}}, four)
    )
    by_host = {node["host"]: node for node in report["nodes"]}
    assert [by_host[f"node{number}"]["profile"] for number in (1, 2, 3)] == ["h200", "h200", "auto"]
    assert (verdicts(report), alarms(by_host["node2"])) == ({"node2": "fail"}, {"gpu.missing": "fail"})


def test_nodes_with_different_profiles_are_not_peers():
    def profile(name):
        return {"profile": {"name": name, "text": ""}}

    report = judged(nodes(profile("h200"), profile("h200"), {}, profile("dgx-h200") | OLD_DRIVER))
    assert (verdicts(report), kinds(report)) == ({}, ["node[1-3]", "node4"])


@pytest.mark.parametrize("loss", [without_gpus(1), without_gpus(4), without_gpus(8), NO_ADAPTERS], ids=range(4))
def test_a_node_that_lost_devices_stays_with_its_kind(loss):
    report = judged(nodes({}, loss))
    assert (list(verdicts(report)), kinds(report)) == (["node2"], ["node[1-2]"])


@pytest.mark.parametrize("fault", [without_gpus(1), DEAD_PORT], ids=["GPU", "port"])
def test_a_loss_that_most_nodes_share_does_not_make_the_whole_one_odd(fault):
    assert list(verdicts(judged(nodes(fault, fault, {})))) == ["node1", "node2"]


def test_a_chassis_that_is_also_sold_half_full_is_two_kinds():
    report = judged(nodes({}, {}, {}, without_gpus(4), without_gpus(4)))
    assert (verdicts(report), kinds(report)) == ({}, ["node[1-3]", "node[4-5]"])


def test_a_tie_blames_neither_side_but_is_no_pass():
    snapshots = nodes({}, OLD_DRIVER, {}, OLD_DRIVER)
    report = judged(snapshots)
    assert (verdicts(report), report["verdict"]) == ({}, "warn")
    assert "no majority: 580.59.01 on node[2,4]; 580.65.06 on node[1,3]" in fleet(snapshots).stdout
    assert verdicts(judged([*snapshots, snapshot_of("node5", {"nvml/driver_version": "580.95.05"})])) == {
        "node5": "warn"
    }


def test_in_a_tie_the_slower_node_is_the_odd_one():
    assert verdicts(judged(nodes({"nvml/gpus/*/power_limit": 500}, {}))) == {"node1": "warn"}


def test_a_kind_of_one_node_is_judged_and_says_that_it_has_no_peer():
    done = fleet(nodes(BAD_MEMORY))
    assert (done.returncode, "with no peer" in done.stdout, "gpu.remap-failed" in done.stdout) == (1, True, True)


def test_what_an_earlier_release_did_not_record_is_unknown_and_no_difference():
    snapshots = nodes(EARLIER_RELEASE, EARLIER_RELEASE, {})
    report = judged(snapshots)
    old = report["nodes"][0]
    assert (report["verdict"], old["taken_at"], old["traits"]["vbios"]) == ("pass", None, None)
    assert "unknown on node[1-2] (it was not recorded)" in fleet(snapshots).stdout


def test_a_check_that_could_not_look_is_shown_with_its_own_nodes():
    text = " ".join(fleet(nodes({}, {"nvml/gpus/*/row_remap": ...}, {})).stdout.split())
    assert "unknown gpu.remap-failed could not look on node2" in text.replace("gpu.needs-reset and ", "")


def test_a_snapshot_behind_a_hole_in_a_shared_file_is_not_dropped_in_silence():
    sound, broken = nodes({}, BAD_MEMORY)
    done = preflight("fleet", "-", input=lines([sound]).strip() + "\0\0" + lines([broken]))
    assert done.returncode == 2 and "stdin:1: more follows the JSON, after a NUL byte" in done.stderr


def test_more_snapshots_than_the_job_has_nodes_are_counted_truly():
    text = preflight("--from", "-", "--nnodes", "2", input=lines(nodes({}, {}, {}))).stdout
    assert "3 nodes checked, for a job of 2" in text.splitlines()[0]


def test_a_snapshot_without_its_hardware_does_not_pass():
    snapshots = nodes({}, {}, {"devices": ..., "nvml": ...})
    assert (verdicts(judged(snapshots)), kinds(judged(snapshots))) == ({"node3": "unknown"}, ["node[1-3]"])
    assert fleet(snapshots, "--strict").returncode == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("time", "verdict"), [(NOON - 60, "pass"), (NOON + 60, "fail"), (NOON, "fail"), (..., "fail")])
def test_of_one_hosts_snapshots_the_newest_counts_or_else_the_worst(order, time, verdict):
    snapshots = [snapshot_of("node1"), snapshot_of("node1", BAD_MEMORY, {"taken_at": time})][::order]
    (node,) = judged(snapshots)["nodes"]
    assert (node["verdict"], node["snapshots"]) == (verdict, 2)
    assert "several snapshots of node1" in fleet(snapshots).stdout


def test_the_network_counts_though_the_snapshot_names_no_job():
    assert alarms(judged(nodes(DEAD_PORT | {"job/nnodes": None}))["nodes"][0]) == {"rdma.port-down": "warn"}


def test_a_shell_without_libnccl_is_no_fault_and_a_prolog_leaves_the_rest_of_it_out():
    no_job = {"software/resolutions/*/nccl": None, "software/program/needs_nccl": False, "software/program/torch": None}
    snapshots = nodes(no_job, LOW_MEMLOCK)
    assert verdicts(judged(snapshots)) == {"node2": "fail"}
    assert "--exclude=node2\n" in fleet(snapshots).stdout
    assert verdicts(judged(snapshots, "--context", "prolog")) == {}


def test_skip_cluster_leaves_the_comparisons_out():
    assert judged(nodes({}, {}, OLD_DRIVER), "--skip", "cluster")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("change", "arguments", "status"),
    [
        (OLD_DRIVER, "", 0),
        (OLD_DRIVER, "--strict", 1),
        (BAD_MEMORY, "", 1),
        (BAD_MEMORY, "--report-only", 0),
        (BAD_MEMORY, "--fail-exit node=10,job=11", 10),
        (LOW_MEMLOCK, "--fail-exit node=10,job=11", 11),
    ],
)
def test_the_exit_status(change, arguments, status):
    assert fleet(nodes({}, {}, change), *arguments.split()).returncode == status


@pytest.mark.parametrize("form", ["text", "json", "prometheus", "html"])
def test_what_cannot_be_read_is_named_and_the_rest_is_judged(tmp_path, form):
    first, cut, last, bad_profile = nodes({}, {}, BAD_MEMORY, {"profile": {"name": "absent", "text": ""}})
    files = {
        "empty.json": "",
        "many.json": lines([first])
        + lines([cut])[:900]
        + "\nnode9: ssh: no route to host\n"
        + lines([bad_profile, last]),
        "report.json": '{"schema": 1, "verdict": "pass"}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "void").mkdir()
    done = preflight("fleet", "--format", form, "absent.json", *files, "void", cwd=tmp_path)
    names = ["absent.json", "empty.json", "many.json:2", "line 3", "many.json:4", "report.json", "void: this folder"]
    assert done.returncode == 2 and all(name in done.stderr for name in names), done.stderr
    assert "gpu.remap-failed" in done.stdout and "node1" in done.stdout
    if form == "prometheus":
        assert "ncclpreflight_fleet_unread_inputs 7\n" in done.stdout
    else:
        assert all(name in done.stdout for name in names)


def test_with_nothing_to_judge_there_is_no_pass():
    done = preflight("fleet", "--format", "json", "/absent.json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (2, "unknown")


def test_several_formats_in_one_run(tmp_path):
    done = fleet(nodes({}, BAD_MEMORY), "--output", f"json={tmp_path}/f.json", "--output", f"html={tmp_path}/f.html")
    assert done.stdout.startswith("FAIL") and (tmp_path / "f.html").read_text().startswith("<!doctype html>")
    assert json.loads((tmp_path / "f.json").read_text())["counts"] == {"pass": 1, "unknown": 0, "warn": 0, "fail": 1}


def test_hosts_are_in_the_order_of_their_numbers_and_stay_text():
    snapshots = [snapshot_of(host) for host in ("n10", "n9", "n\x1b[2J", "n100")]
    assert [node["host"] for node in judged(snapshots)["nodes"]] == ["n\x1b[2J", "n9", "n10", "n100"]
    assert "\x1b" not in fleet([*snapshots, snapshot_of("odd\x1b", {"system/platform/kernel": "\x1b[H"})]).stdout


def test_nodes_with_the_same_fault_keep_their_own_prices():
    def price_on(node):
        return next(finding["busbw_if_cured"] for finding in node["findings"] if finding["id"] == "rdma.turned-off")

    disabled = {"environment/NCCL_IB_DISABLE": "1"}
    snapshots = nodes(disabled, disabled | {"devices/adapters/*/ports/0/rate": 200})
    alone = [price_on(judged([snapshot])["nodes"][0]) for snapshot in snapshots]
    assert alone[0] > alone[1]
    together = {node["host"]: price_on(node) for node in judged(snapshots)["nodes"]}
    assert [together["node1"], together["node2"]] == alone
