"""The prometheus format and the files of packaging/monitoring, as promtool and systemd read them."""

import json
import re
import shutil
import time

import pytest

from support import BINARY, ROOT, preflight, run
from support.fleets import BAD_MEMORY, OLD_DRIVER, lines, snapshot_of
from support.node import Node

MONITORING = ROOT / "packaging/monitoring"


@pytest.fixture(scope="module")
def promtool(tmp_path_factory):
    """Unpacked, because installing the package would start a server."""
    folder = tmp_path_factory.mktemp("prometheus")
    run("apt-get", "download", "prometheus", cwd=folder, check=True)
    run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder, check=True)
    return folder / "usr/bin/promtool"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.json")), ids=lambda path: path.stem)
@pytest.mark.parametrize("host", ["node07", 'a "quoted" \\ name\nup 1'])
def test_promtool_accepts_the_metrics(promtool, example, host):
    snapshot = json.dumps(json.loads(example.read_text()) | {"host": host})
    metrics = preflight("--format", "prometheus", "--from", "-", input=snapshot).stdout
    checked = run(promtool, "check", "metrics", input=metrics)
    assert "ncclpreflight_go{" in metrics and (checked.returncode, checked.stderr) == (0, "")


@pytest.mark.parametrize("command", ["fleet", "--from"])
def test_promtool_accepts_the_metrics_of_many_nodes(promtool, command):
    odd = {"system/platform/kernel": 'a "quoted" \\ name\nup 1'}
    changes = {"a": OLD_DRIVER, "b": OLD_DRIVER, "c": BAD_MEMORY, 'd"\n': odd}
    metrics = preflight(
        "--format", "prometheus", command, "-", input=lines(snapshot_of(*node) for node in changes.items())
    ).stdout
    checked = run(promtool, "check", "metrics", input=metrics)
    assert metrics.count("ncclpreflight_go{") == 4 and (checked.returncode, checked.stderr) == (0, "")


def test_systemd_accepts_the_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    units = [tmp_path / name for name in ("ncclpreflight.service", "ncclpreflight.timer")]
    for unit in units:
        unit.write_text((MONITORING / unit.name).read_text().replace("/usr/bin/ncclpreflight", str(BINARY)))
    done = run("systemd-analyze", "verify", "--man=no", *units)
    assert (done.returncode, done.stderr) == (0, "")


def metrics_of_service(folder, case):
    """Runs the unit's own command line on a simulated node."""
    unit = (MONITORING / "ncclpreflight.service").read_text().replace("\\\n", "")
    line = re.search(r"(?m)^ExecStart=/usr/bin/ncclpreflight(.*)", unit)[1]
    done = Node(f'base = "h200"\nhostname = "n1"\n{case}', folder).shell(f'TEXTFILE_DIR={folder}; "$0" {line}')
    assert str(done.returncode) in ("0", re.search(r"SuccessExitStatus=(.*)", unit)[1])
    return (folder / "ncclpreflight.prom").read_text()


def alerts_on(promtool, folder, before, after):
    """The summaries of the alerts that fire after two hours, if the metrics change half an hour before their end.

    Metrics of None are no longer written.
    """

    def samples(text):
        assert run(promtool, "check", "metrics", input=text).returncode == 0
        return {name: int(value) for name, value in re.findall(r"(?m)^(\w.*) (\d+)$", text)}

    old, new = samples(before), samples(after or before)
    series = []
    for name, value in new.items():
        values = f"{old[name]}+0x89 {value}+0x30" if name in old else f"_x90 {value}+0x30"
        if "timestamp" in name:
            assert "last_run" not in name or abs(value - time.time()) < 3600
            values = "0+60x120" if after else "0+0x120"
        series.append({"series": name, "values": values})
    rules = re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())
    test = {
        "interval": "1m",
        "input_series": series,
        "alert_rule_test": [{"eval_time": "2h", "alertname": rule} for rule in rules],
    }
    (folder / "test.json").write_text(json.dumps({"rule_files": [str(MONITORING / "alerts.yml")], "tests": [test]}))
    done = run(promtool, "test", "rules", folder / "test.json")  # it expects none, and so prints those that fire
    summaries = re.findall(r'summary="(.*?)"', done.stdout + done.stderr)
    assert (done.returncode == 0) == (not summaries), done.stdout + done.stderr
    return summaries


@pytest.mark.parametrize(
    ("case", "alerts"),
    [
        ("hca.mlx5_3.counters.symbol_error = 20", []),
        ("gpu.3.lost = true", ["n1 cannot run jobs: gpu.lost"]),
        ('gpu.6.throttle = ["hw_thermal"]', ["n1 is slow or at risk: gpu.slowed-down"]),
        ("hca.mlx5_3.counters.symbol_error = 500", ["n1 counts more and more symbol_errors on mlx5_3:1"]),
        ("gpu.2.remapped_rows = 1", ["n1 counts more and more remapped_rows on GPU 2"]),
        ('files."/etc/ncclpreflight.toml" = "porfile = 1"', ["The check on n1 cannot judge"]),
        (None, ["n1 has not been checked for half an hour"]),
    ],
)
def test_each_trouble_of_a_node_raises_its_alert_and_no_other(promtool, tmp_path, case, alerts):
    before = metrics_of_service(tmp_path, "")
    assert alerts_on(promtool, tmp_path, before, case and metrics_of_service(tmp_path, case)) == alerts


def test_a_fleets_absent_and_odd_nodes_raise_alerts(promtool, tmp_path):
    snapshots = lines([snapshot_of("n1"), snapshot_of("n2"), snapshot_of("n3", OLD_DRIVER)])
    metrics = preflight("fleet", "-", "--hosts=n[1-4]", "--format=prometheus", input=snapshots).stdout
    assert alerts_on(promtool, tmp_path, metrics, metrics) == [
        "n4 has sent no snapshot, or none for two days",
        "n3 has driver 580.59.01, and its peers 580.65.06",
    ]
