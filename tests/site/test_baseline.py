"""What a learnt profile sees on simulated nodes, in a prolog and in `fleet`."""

import json
import tomllib

import pytest

from support import alarms, finding, preflight, report_of
from support.fleets import NOON, OLD_DRIVER, OTHER_PRODUCT, lines, snapshot_of

AGED = "hcas.counters = { link_downed = 2, symbol_error = 40 }\ngpu.1.remapped_rows = 2\ngpu.4.pcie_replays = 17"
FAULTS = {
    "old driver": ('driver.version = "575.57.08"', "gpu.unexpected-driver", "575.57.08"),
    "old firmware": ('hcas.firmware = "28.39.1002"', "rdma.unexpected-firmware", "28.39.1002"),
    "one old card": ('hca.mlx5_2.firmware = "28.39.1002"', "rdma.unexpected-firmware", "of mlx5_2 is"),
    "old VBIOS": ('gpu.5.vbios = "96.00.74.00.01"', "gpu.unexpected-vbios", "GPU 5"),
    "power cap": ("gpus.power_limit = 500", "gpu.power-capped", "500 W"),
    "symbol errors": ("hca.mlx5_3.counters.symbol_error = 65535", "rdma.link-errors", "mlx5_3"),
    "link-downs": ("hca.mlx5_3.counters.link_downed = 40", "rdma.link-errors", "mlx5_3"),
    "remapped rows": ("gpu.2.remapped_rows = 60", "gpu.worn", "GPU 2"),
    "PCIe replays": ("gpu.2.pcie_replays = 90000", "gpu.worn", "GPU 2"),
}


def learnt(*snapshots):
    return preflight("profile", "learn", *snapshots, check=True)


@pytest.fixture(scope="module")
def profile(snapshot, tmp_path_factory):
    """Learnt from a fleet that already has every fault, each on one node."""
    path = tmp_path_factory.mktemp("profile") / "hgx.toml"
    faulty = [snapshot(f"bad{i}", case) for i, (case, _, _) in enumerate(FAULTS.values())]
    path.write_text(learnt(snapshot("n1"), snapshot("n2", AGED), *faulty).stdout)
    return path


@pytest.mark.parametrize("fault", FAULTS)
def test_a_prolog_warns_of_each_fault_and_drains_nothing(snapshot, profile, fault):
    case, check, words = FAULTS[fault]
    done = preflight("--context=prolog", "--format=json", "--profile", profile, "--from", snapshot("n9", case))
    report = report_of(done)
    assert (alarms(report), done.returncode) == ({check: "warn"}, 0)
    assert words in finding(report, check)["message"] and finding(report, check)["action"] == "service"


def test_a_site_can_make_one_drain(site, profile):
    text = profile.read_text() + '[severity]\n"gpu.power-capped" = "fail"\n'
    node = site('profile = "/etc/hgx.toml"', f'gpu.3.power_limit = 500\nfiles."/etc/hgx.toml" = {json.dumps(text)}')
    done = node.preflight("--context=prolog", "--format=brief")
    assert (done.returncode, done.stdout.startswith("NO-GO gpu.power-capped: GPU 3 ")) == (1, True), done.stdout


def test_fleet_names_each_faulty_node_once(snapshot, profile):
    faulty = {f"bad{i}": fault for i, fault in enumerate(FAULTS.values())}
    files = [snapshot("n1"), snapshot("n2", AGED), *(snapshot(host, fault[0]) for host, fault in faulty.items())]
    nodes = report_of(preflight("fleet", "--format=json", "--profile", profile, *files))["nodes"]
    odd = {node["host"]: list(alarms(node)) for node in nodes if node["verdict"] != "pass"}
    assert odd == {host: [fault[1]] for host, fault in faulty.items()}
    text = " ".join(preflight("fleet", "--profile", profile, *files).stdout.split())
    assert "where its peers have" not in text and "remapped rows" in text and "PCIe replays" in text


def test_a_sound_mixed_fleet_is_quiet_with_a_profile_for_each_kind(snapshot, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    text, files = "", [snapshot("login", base="cpu"), snapshot("h200-3", AGED)]
    for base in ("h200", "a100", "aws-p5", "b200", "b200-roce", "gb200", "h100-roce", "pcie-2gpu"):
        pair = [snapshot(f"{base}-{number}", base=base) for number in (1, 2)]
        (folder / f"{base}.toml").write_text(learnt(*pair).stdout)
        text += f'[[nodes]]\nhosts = "{base}-[1-3]"\nprofile = "{folder}/{base}.toml"\n'
        files += pair
    for context in ("job", "prolog"):
        done = site(text, base="cpu").preflight("fleet", "--strict", "--context", context, *files)
        assert done.stdout.startswith("PASS  18 nodes of 9 kinds"), done.stdout + done.stderr
        assert "gpu.worn" not in done.stdout and "rdma.link-errors" not in done.stdout


def test_a_fleet_in_the_middle_of_an_upgrade_pins_no_driver(snapshot):
    done = learnt(snapshot("n1"), snapshot("n2", FAULTS["old driver"][0]))
    assert "gpu.driver is left out" in done.stderr and "driver" not in tomllib.loads(done.stdout)["gpu"]


def test_learning_takes_the_newest_snapshot_of_each_chosen_host(tmp_path):
    past = [snapshot_of("n1", OLD_DRIVER, {"taken_at": NOON - day * 86400}) for day in (1, 2, 3)]
    (tmp_path / "all.json").write_text(lines([past[0], snapshot_of("n1"), *past[1:], snapshot_of("x1", OTHER_PRODUCT)]))
    assert "Learn one profile for each, with --hosts" in preflight("profile", "learn", tmp_path).stderr
    assert tomllib.loads(learnt(tmp_path, "--hosts=n[1-9]").stdout)["gpu"]["driver"] == ["580.65.06"]
    assert "none of these snapshots" in preflight("profile", "learn", tmp_path, "--hosts=y1").stderr


def test_a_pin_can_be_widened_and_taken_back(snapshot, profile):
    def alarms_with(line):
        own = profile.with_name("own.toml")
        own.write_text(f'extends = "hgx.toml"\n{line}')
        return preflight("--format=json", "--profile", own, "--from", snapshot("n9", FAULTS["old driver"][0]))

    for line in ('gpu.driver = ["580.65.06", "575.*"]', "gpu.driver = []"):
        assert alarms(report_of(alarms_with(line))) == {}
    assert "own.toml:2: 'driver' should be a version" in alarms_with('gpu.driver = ">= 575"').stderr


@pytest.mark.parametrize(
    ("base", "case", "expected"),
    [
        ("h200", "gpu.7.present = false", {"gpu.missing": "warn"}),
        ("b200", "gpu.7.present = false", {"gpu.missing": "warn"}),
        ("h200", "gpu.7.granted = false", {}),
        ("pcie-2gpu", "gpus.count = 3", {}),
        ("h200", "gpu.7.present = false\nvirtual_machine = true\npci.nvswitches = 0", {}),
    ],
)
def test_auto_knows_a_board_that_has_lost_a_gpu(snapshot, base, case, expected):
    report = report_of(preflight("--format=json", "--only=gpu.missing", "--from", snapshot("n1", case, base)))
    assert alarms(report) == expected
