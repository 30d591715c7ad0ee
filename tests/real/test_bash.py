"""Against the real bash: seeded random scripts, which end in a torchrun that prints what it got."""

import json
import os
import re
from dataclasses import dataclass

import pytest
from real.shell_scripts import WATCHED, OddScripts, Scripts, each_corner

from support import PLAIN_ENV, alarms, assert_agreement, preflight, report_of, run

STUB = '#!/bin/sh\nprintf \'%s\\0\' "$2" "$4" >"$SEEN"; env -0 >>"$SEEN"\n'
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))


@dataclass
class Readings:
    text: str
    ours: dict
    real: dict  # empty if bash never gets to the launch
    unknown: set  # the part of ours that is said to be so
    is_lost: bool

    def certain_parts(self):
        keys = [key for key in self.real if key not in self.unknown]
        return {key: self.ours[key] for key in keys}, {key: self.real[key] for key in keys}, self.text


def both_readings(text, folder):
    (folder / "t.sh").write_text(text)
    for name in ["seen", "made"]:
        (folder / name).unlink(missing_ok=True)
    env = {
        "PATH": f"{folder}:{PLAIN_ENV['PATH']}",
        "A": "a.a",
        "NCCL_DEBUG_FILE": "inherited",
        "SEEN": f"{folder}/seen",
    }
    command = ["bash", "t.sh", "first", "sec ond"]
    report = report_of(preflight("--format=json", "--only=job", "--dry-run", "--", *command, env=env, cwd=folder))
    assert not (folder / "seen").exists(), text
    plan = report["plan"]
    ours = {key: plan[key] for key in ["nodes", "local_ranks"]}
    ours |= {name: plan["variables"].get(name, {}).get("value") for name in WATCHED}
    only_a_count_is_unread = any(finding["fix"].startswith("give ncclpreflight --") for finding in report["findings"])
    is_lost = "job.not-understood" in alarms(report) and not only_a_count_is_unread
    is_lost = is_lost or "job.bad-file" in alarms(report)
    notes = json.dumps([finding["evidence"] for finding in report["findings"]])
    is_lost = is_lost or re.search(r": (source|eval|export|unset)\b", notes) is not None  # all may be in doubt
    unknown = {key for key in ours if ours[key] is None and (key in plan or f"the value of {key}" in notes)}

    run("timeout", "3", *command, env=env, cwd=folder, input="")
    real = {}
    if (folder / "seen").exists():
        nodes, ranks, *variables = (folder / "seen").read_bytes().decode(errors="replace").split("\0")
        got = dict(variable.split("=", 1) for variable in variables if variable)
        real = {"nodes": int(nodes), "local_ranks": int(ranks)} | {name: got.get(name) for name in WATCHED}
    return Readings(text, ours, real, set(ours) if is_lost else unknown, is_lost)


def share_unknown(readings):
    return sum(len(each.unknown) for each in readings) / sum(len(each.ours) for each in readings)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "torchrun").write_text(STUB)
    (tmp_path / "torchrun").chmod(0o755)
    (tmp_path / "value").write_text("v 1\n")
    (tmp_path / "more.sh").write_text('export NCCL_DEBUG_FILE="more $B"\nreturn\nM=9\n')
    (tmp_path / "data").mkdir()
    for name in ["a.yaml", "b.yaml", "C.yaml", ".hidden", "with space"]:
        (tmp_path / "data" / name).touch()
    return tmp_path


@pytest.fixture
def seeds(request):
    return range(FIRST_SEED, FIRST_SEED + (3000 if request.config.getoption("--full") else 150))


def test_a_script_that_needs_no_program_is_read_as_bash_runs_it(folder, seeds):
    readings = [both_readings(Scripts(seed, opaque=False).script(), folder) for seed in seeds]
    assert_agreement([(each.ours, each.real, each.text) for each in readings])


def test_whatever_depends_on_a_program_is_right_or_said_to_be_unknown(folder, seeds):
    readings = [both_readings(Scripts(seed, opaque=True).script(), folder) for seed in seeds]
    assert [each.text for each in readings if each.is_lost or not each.real] == []
    assert_agreement([each.certain_parts() for each in readings])
    assert share_unknown(readings) < 0.1


def test_whatever_is_not_modelled_is_right_or_said_to_be_unknown(folder, seeds):
    readings = [both_readings(OddScripts(seed).script(), folder) for seed in seeds]
    launched = [each for each in readings if each.real]
    assert len(launched) > 0.9 * len(readings)
    assert_agreement([each.certain_parts() for each in launched])
    assert share_unknown(launched) < 0.3


def test_each_corner_of_bash_is_right_or_said_to_be_unknown(folder):
    readings = [both_readings(text, folder) for text in each_corner()]
    assert [each.text for each in readings if not each.real and not each.is_lost] == []
    assert_agreement([each.certain_parts() for each in readings])
    assert share_unknown(readings) < 0.2


@pytest.mark.parametrize("word", ["v", "absent"], ids=["taken", "not taken"])
def test_a_corner_in_a_branch_that_only_running_settles_leaves_nothing_falsely_certain(folder, word):
    afterwards = 'export NCCL_DEBUG_SUBSYS="${{@V[*]:1}}"; export @V=later; @W=1+1'
    scripts = each_corner(f"if grep -q {word} value; then\n{{}}\nfi\n{afterwards}")
    launched = [each for each in (both_readings(text, folder) for text in scripts) if each.real]
    assert_agreement([each.certain_parts() for each in launched])
    assert share_unknown(launched) < 0.3
