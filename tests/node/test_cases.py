"""Every case of the rig: the product meets its [expect], and says what is pinned for it."""

import difflib
import functools
import re

import pytest

from riglib import RIG, pin, trial
from support import BINARY, ROOT
from support.node import rig_environment

CASES, PINNED = RIG / "cases", RIG / "pinned"
REFERENCE = "healthy/h200"
_, HARM, CONDITION = (ROOT / "tests/fixtures/certain-harm.txt").read_text().splitlines()


def names(folder, suffix):
    return sorted(str(path.relative_to(folder)).removesuffix(suffix) for path in folder.rglob(f"*{suffix}"))


@functools.cache
def trial_of(name):
    return trial.run(BINARY, CASES / f"{name}.toml", rig_environment())


def understated(report):
    """A finding that says, with no condition, that the job will crash or hang must be a failure."""
    return [
        f"{finding} names no condition: {finding.message}"
        for finding in (report.findings if report else [])
        if finding.severity == "warn"
        and re.search(HARM, finding.message, re.IGNORECASE)
        and not re.search(CONDITION, " ".join([finding.message, *finding.evidence]), re.IGNORECASE)
    ]


@pytest.mark.parametrize("name", names(CASES, ".toml"))
def test_case(name, pytestconfig):
    said = pin.text(trial_of(name), None if name == REFERENCE else trial_of(REFERENCE))
    file = PINNED / f"{name}.txt"
    if pytestconfig.getoption("pin"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(said)
    pinned = file.read_text() if file.exists() else ""
    changes = difflib.unified_diff(pinned.splitlines(), said.splitlines(), str(file), "now", lineterm="")
    if problems := [*trial_of(name).misses(), *understated(trial_of(name).first.report), *changes]:
        pytest.fail("\n".join(problems), pytrace=False)


def test_every_pinned_output_has_its_case():
    assert set(names(PINNED, ".txt")) <= set(names(CASES, ".toml"))
