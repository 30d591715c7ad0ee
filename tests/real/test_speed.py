"""plan.busbw against the estimate of NVIDIA's own library, on random simulated nodes."""

import platform
import re
import sys

import pytest

from support import BINARY, run
from support.node import RIG, rig_environment
from support.nvidia import real_nccl

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="real-nccl redirects calls with x86-64 code")
CASES_BY_DEFAULT, CASES_FOR_EACH_RELEASE = 6, 60


def test_the_expected_speed_is_near_nccls_estimate(release):
    cases = CASES_FOR_EACH_RELEASE if release else CASES_BY_DEFAULT
    seed = int(release.replace(".", "")) if release else 1
    options = ["--speed", "--min-rate=0.95", f"--seed={seed}", f"--cases={cases}", f"--lib={real_nccl(release)}"]
    done = run(sys.executable, RIG / "versus-nccl", BINARY, *options, env=rig_environment(), timeout=3000)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > cases // 2, done.stdout
