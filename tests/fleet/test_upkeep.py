"""A fleet that is looked at every day: its folder, its absent nodes, its counters and what to do about each node."""

import json

import pytest

from support import alarms, finding, preflight, report_of
from support.fleets import BAD_MEMORY, NOON, OLD_DRIVER, fleet, lines, snapshot_of, without_gpus

PORT = "devices/adapters/3/ports/0/error_counters"
HOUR_LATER = {"taken_at": NOON + 3600}


def judged(snapshots, *arguments):
    return report_of(fleet(snapshots, "--format", "json", *arguments))


def counting(path, before, now, later=HOUR_LATER):
    return [snapshot_of("n1", {path: before}), snapshot_of("n1", {path: now}, later)]


def test_a_folder_is_its_snapshots_and_the_absent_are_named(tmp_path):
    for name in ("n01.json", "n02", "n04.json"):
        (tmp_path / name).write_text(lines([snapshot_of(name[:3] + ".lab")]))
    for name in ("fleet.html", ".n03.json.partial"):
        (tmp_path / name).write_text("no snapshot")
    assert preflight("fleet", tmp_path, "--hosts", "N01\nn02.lab\nn04").returncode == 0
    done = preflight("fleet", tmp_path, "--hosts", "n[01-05]")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "FAIL  3 nodes of 1 kind    3 pass, 2 absent")
    assert "ABSENT   n[03,05] sent no snapshot" in done.stdout and "absent: --exclude=n[03,05]\n" in done.stdout
    assert report_of(preflight("fleet", tmp_path, "--hosts=n[01-05]", "--format=json"))["absent"] == ["n03", "n05"]


@pytest.mark.parametrize(
    ("hosts", "why"), [("n*", "a glob"), ("n[1-", "never closed"), ("", "no host"), ("n[1-999999999]", "too many")]
)
def test_hosts_that_cannot_be_listed_are_refused(hosts, why):
    done = fleet([snapshot_of("n1")], "--hosts", hosts)
    assert (done.returncode, why in done.stderr) == (2, True), done.stderr


def test_a_node_that_missed_the_last_round_is_absent():
    yesterday = [snapshot_of(host, {"taken_at": NOON - 86400}) for host in ("n1", "n2", "n3", "n4")]
    today = [snapshot_of("n1"), snapshot_of("n2", HOUR_LATER), snapshot_of("n4")]
    report = judged(yesterday + today, "--hosts=n[1-4]")
    assert (report["go"], report["absent"], report["exclude"], report["nodes_checked"]) == (False, ["n3"], "n3", 3)
    done = fleet(yesterday + today)
    assert (done.returncode, "stale     n3: " in done.stdout) == (0, True)


def test_one_wrong_clock_makes_no_other_node_absent():
    snapshots = [snapshot_of(f"n{i}") for i in range(4)] + [snapshot_of("n4", {"taken_at": 2 * NOON})]
    assert judged(snapshots, "--hosts=n[0-4]")["absent"] == []


def test_names_with_a_domain_are_folded_except_for_slurm():
    snapshots = [snapshot_of(f"n{i}.lab", BAD_MEMORY if i > 3 else {}) for i in range(1, 6)]
    text = fleet(snapshots).stdout
    assert " n[1-3].lab\n" in text and "FAIL     n[4-5].lab " in text and "--exclude=n4.lab,n5.lab\n" in text


def test_the_exclude_list_uses_the_schedulers_names_and_may_hold_all():
    snapshots = [snapshot_of("n1.lab", BAD_MEMORY), snapshot_of("n2.lab", BAD_MEMORY)]
    assert judged(snapshots, "--hosts=n[1-3]")["exclude"] == "n[1-3]" and "--exclude" not in fleet(snapshots).stdout


FATAL = {
    "its own fault": BAD_MEMORY,
    "too few GPUs for the job": without_gpus(1) | {"job/nproc_per_node": 8},
    "sockets": {"devices/adapters": [], "verbs/devices": []},
    "another NCCL": {"software/resolutions/0/nccl/version": "2.29.7"},
}


@pytest.mark.parametrize("fault", FATAL)
def test_the_exclude_list_holds_what_stops_a_job_and_nothing_else(fault):
    others = [snapshot_of("n1"), snapshot_of("n2"), snapshot_of("n3", OLD_DRIVER)]
    everyone = [*others, snapshot_of("n4", FATAL[fault])]
    assert [preflight("--from", "-", input=lines(job)).returncode for job in (everyone, others)] == [1, 0]
    assert judged(everyone)["exclude"] == "n4" and "--exclude=n4\n" in fleet(everyone).stdout


def test_a_job_of_one_node_needs_no_peer_to_be_like():
    alone = {"job/nnodes": 1}
    snapshots = [snapshot_of("n1", alone), snapshot_of("n2", alone), snapshot_of("n3", alone, FATAL["another NCCL"])]
    assert judged(snapshots)["exclude"] == ""


@pytest.mark.parametrize(
    ("change", "action"),
    [
        ({}, "none"),
        ({"nvml/gpus/1/memory/used": 100 << 30}, "none"),
        ({"nvml/gpus/1/row_remap/pending": True}, "reset-gpu"),
        ({"nvml/gpus/1/recovery_code": 2, "nvml/gpus/1/recovery_action": "a reboot"}, "reboot"),
        (without_gpus(1), "reboot"),
        (BAD_MEMORY | {"nvml/gpus/1/row_remap/pending": True}, "service"),
        (OLD_DRIVER, "service"),
    ],
)
def test_each_node_has_an_action(change, action):
    nodes = judged([snapshot_of("n1", change), snapshot_of("n2"), snapshot_of("n3")])["nodes"]
    assert (nodes[0]["host"], nodes[0]["action"]) == ("n1", action)


@pytest.mark.parametrize(
    ("path", "normal", "alarming", "check", "words"),
    [
        (f"{PORT}/link_downed", 0, 1, "rdma.link-errors", "1 more link-down on mlx5_3:1"),
        (f"{PORT}/symbol_error", 120, 121, "rdma.link-errors", "121 more symbol errors on mlx5_3:1"),
        ("nvml/gpus/2/row_remap/rows", 0, 2, "gpu.worn", "2 more remapped rows on gpu 2"),
        ("nvml/gpus/2/pcie_replays", 480, 481, "gpu.worn", "481 more PCIe replays on gpu 2"),
    ],
)
def test_a_counter_is_judged_by_how_fast_it_grows(tmp_path, path, normal, alarming, check, words):
    for growth, is_fault in ((normal, False), (alarming, True), (-4, False)):
        pair = counting(path, 5, 5 + growth)
        for order in (1, -1):
            (node,) = judged(pair[::order])["nodes"]
            assert alarms(node) == ({check: "warn"} if is_fault else {})
            assert [each["now"] - each["before"] for each in node["counters"]] == [growth] * (growth > 0)
        (tmp_path / "good.json").write_text(lines(pair[:1]))
        done = preflight("diff", tmp_path / "good.json", "-", input=lines(pair[1:]))
        assert (done.returncode, "Counters that grew" in done.stdout) == (is_fault, growth > 0)
        assert not is_fault or (f"{words} in 60 minutes" in done.stdout and words in finding(node, check)["message"])


def test_growth_is_measured_from_the_snapshot_before_the_newest():
    counts = {0: 0, 2: 9, 1: 9}
    days = [snapshot_of("n1", {f"{PORT}/link_downed": n, "taken_at": NOON + day * 86400}) for day, n in counts.items()]
    assert (judged(days)["verdict"], judged(days[:2])["verdict"]) == ("pass", "warn")
    assert judged([*days[:2], days[1]])["verdict"] == "warn"  # a copy, such as latest.json


@pytest.mark.parametrize(
    "pair",
    [
        counting(f"{PORT}/link_downed", 1, 2, HOUR_LATER | {"system/platform/boot": "another"}),
        counting(
            "nvml/gpus/2/row_remap/rows",
            0,
            3,
            HOUR_LATER | {"nvml/gpus/2/uuid": "GPU-new", "cuda/devices/2/uuid": "GPU-new"},
        ),
        counting(PORT, {"?": "it was down"}, {"link_downed": 2}),
    ],
    ids=["reboot", "another GPU", "not read"],
)
def test_what_only_looks_like_growth_is_no_fault(pair):
    assert judged(pair)["verdict"] == "pass"


def test_growth_obeys_skip_and_the_profiles_severity(tmp_path):
    pair = counting(f"{PORT}/link_downed", 0, 1)
    (tmp_path / "site.toml").write_text('[severity]\n"rdma.link-errors" = "fail"')
    assert judged(pair, "--skip", "rdma")["verdict"] == "pass"
    assert judged(pair, "--profile", tmp_path / "site.toml")["verdict"] == "fail"


def test_two_hosts_counters_are_not_compared(tmp_path):
    (tmp_path / "good.json").write_text(lines([snapshot_of("n2")]))
    bad = lines([snapshot_of("n1", {f"{PORT}/link_downed": 2})])
    assert (
        json.loads(preflight("diff", "--format=json", tmp_path / "good.json", "-", input=bad).stdout)["counters"] == []
    )
