"""A virtual environment with an official CUDA wheel of PyTorch. It takes several gigabytes."""

import functools
import sys

from support import BUILD, run
from support.nvidia import locked

TORCH, ITS_NCCL = "2.11.0", "2.28.9"
VENV = BUILD / "full/torch"


def pip_install(*arguments):
    run(VENV / "bin/pip", "install", "--quiet", *arguments, check=True, timeout=3000)


@functools.cache
def torch_bin():
    with locked("torch"):
        if not (VENV / "bin/torchrun").exists():
            run(sys.executable, "-m", "venv", VENV, check=True)
            pip_install(f"torch=={TORCH}")
    return VENV / "bin"
