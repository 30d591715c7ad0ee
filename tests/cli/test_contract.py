"""What a release promises. Add to the fixtures; never take from them."""

import json
import re

from support import ROOT, alarms, preflight, report_of

FIXTURES = ROOT / "tests/fixtures"
PROMISED = json.loads((FIXTURES / "contract.json").read_text())


def key_paths(value, path=""):
    if isinstance(value, list):
        return {inner for item in value for inner in key_paths(item, path)}
    if not isinstance(value, dict):
        return set()
    return {found for key, item in value.items() for found in {f"{path}/{key}", *key_paths(item, f"{path}/{key}")}}


def judged(*arguments):
    return report_of(preflight("--format", "json", *arguments, "--from", FIXTURES / "snapshot-1.json"))


def test_every_promised_option_check_profile_and_signal_exists():
    assert set(PROMISED["options"]) <= set(re.findall(r"(?m)^  (--[a-z-]+)", preflight("--help").stdout))
    for name, command in {"checks": ["list"], "profiles": ["profile", "list"]}.items():
        assert set(PROMISED[name]) <= set(re.findall(r"(?m)^\S+", preflight(*command).stdout))
    assert set(PROMISED["signals"]) <= set(
        re.findall(r"\| `(\w+)` \|", preflight("list", "--format", "markdown").stdout)
    )


def test_every_promised_key_is_in_the_report_and_the_snapshot():
    assert set(PROMISED["report_keys"]) <= key_paths(judged())
    assert set(PROMISED["snapshot_keys"]) <= set(json.loads(preflight("snapshot").stdout))


def test_every_promised_format_and_exit_status():
    snapshot = ["--from", FIXTURES / "snapshot-1.json"]
    assert [preflight("--format", name, *snapshot).returncode for name in PROMISED["formats"]] == [1] * len(
        PROMISED["formats"]
    )
    assert preflight("--fail-exit", "node=10,job=11", *snapshot).returncode == 11
    commands = ["true", "/absent", "/etc/passwd"]
    assert [preflight("--report-only", "--", command).returncode for command in commands] == [0, 127, 126]
    assert preflight("--report-only", "--", "sh", "-c", "exit 42").returncode == 42


def test_a_snapshot_of_schema_1_opens_whole(tmp_path):
    (tmp_path / "echo").write_text(f"#!/bin/sh\ncat >{tmp_path}/facts.json\necho '{{\"findings\": []}}'\n")
    (tmp_path / "echo").chmod(0o755)
    assert alarms(judged("--checks-dir", tmp_path)) == {"nvls.slots-exhausted": "fail"}
    stored = json.loads((FIXTURES / "snapshot-1.json").read_text())
    assert key_paths(stored) <= key_paths(json.loads((tmp_path / "facts.json").read_text()))


def test_a_snapshot_with_the_reading_of_its_job_opens_whole(tmp_path):
    stored = FIXTURES / "snapshot-1-job.json"
    (tmp_path / "echo").write_text(f"#!/bin/sh\ncat >{tmp_path}/facts.json\necho '{{\"findings\": []}}'\n")
    (tmp_path / "echo").chmod(0o755)
    report = report_of(preflight("--format", "json", "--checks-dir", tmp_path, "--from", stored))
    assert (report["profile"], report["plan"]["nodes"], report["plan"]["local_ranks"]) == ("site", 2, 16)
    assert {"binding.too-many-ranks", "env.misspelt"} <= set(alarms(report))
    assert "train.sh:7" in json.dumps(report)
    assert key_paths(json.loads(stored.read_text())) <= key_paths(json.loads((tmp_path / "facts.json").read_text()))


def test_a_profile_of_schema_1_opens_whole():
    shown = preflight("profile", "show", FIXTURES / "profile-1.toml").stdout.splitlines()
    assert set((FIXTURES / "profile-1.toml").read_text().splitlines()) <= set(shown)


def test_rules_of_schema_1_open_whole():
    report = judged("--checks-dir", FIXTURES / "rules-1")
    assert alarms(report)["site.every-key"] == "warn"
    assert report["env"]["set"]["NCCL_IB_TC"] == "106"
    assert any("site.as-evidence" in line for line in report["findings"][0]["evidence"])
