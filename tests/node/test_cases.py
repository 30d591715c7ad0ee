"""Every case of the rig, judged by its scorer."""

import sys

import pytest

from support import BINARY, run
from support.node import RIG, rig_environment


@pytest.mark.parametrize("folder", sorted((RIG / "cases").iterdir()), ids=lambda folder: folder.name)
def test_cases(folder):
    done = run(sys.executable, RIG / "score", BINARY, folder, env=rig_environment())
    assert done.returncode == 0, done.stdout + done.stderr
