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
# With half of the rails and no GPUDirect, NCCL's search settles for slower trees. The report gives a ceiling there.
KNOWN_MISS = "NCCL_NET_GDR_LEVEL=LOC NCCL_IB_HCA==mlx5_0,mlx5_1,mlx5_4,mlx5_6"


def test_the_expected_speed_is_near_nccls_estimate(release):
    cases = CASES_FOR_EACH_RELEASE if release else CASES_BY_DEFAULT
    seed = int(release.replace(".", "")) if release else 1
    rate = 0.95 if release else (cases - 1) / cases
    options = ["--speed", f"--min-rate={rate}", f"--seed={seed}", f"--cases={cases}", f"--lib={real_nccl(release)}"]
    done = run(sys.executable, RIG / "versus-nccl", BINARY, *options, env=rig_environment(), timeout=3000)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > cases // 2, done.stdout
    if not release:
        assert all(KNOWN_MISS in miss for miss in re.findall(r"(?m)^MISS .*", done.stdout)), done.stdout
