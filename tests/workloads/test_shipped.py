"""The manifests in packaging/kubernetes pass `lint`, which reads the job behind the tool's own command."""

import pytest
from launchers.manifests import FOLDER, NAMES

from workloads import Linted

RANKS = {"check-in-init": 8, "check-in-main": 8}


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"node-check"}))
@pytest.mark.parametrize("profile", ["auto", "dgx-h100"])
def test_a_shipped_job_passes(name, profile):
    linted = Linted((FOLDER / f"{name}.yaml").read_text(), "--strict", "--profile", profile)
    assert (linted.done.returncode, linted.alarms, set(linted.ranks)) == (0, [], {RANKS.get(name, 16)})


def test_the_daemon_set_passes():
    linted = Linted((FOLDER / "node-check.yaml").read_text(), "--strict")
    assert (linted.done.returncode, linted.alarms) == (0, [])
