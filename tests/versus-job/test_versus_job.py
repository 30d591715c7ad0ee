"""The verdict on whole batch jobs, against what became of them under real Slurm, launchers and PyTorch."""

import functools
import os
import random
from pathlib import Path

from support import BINARY, BUILD, run
from support.nvidia import locked
from support.pytorch import pip_install, torch_bin

HERE = Path(__file__).parent
SITE = BUILD / "full/job-launchers"
LAUNCHERS = ["accelerate==1.16.0", "deepspeed==0.20.3"]
THEIR_NEEDS = "einops hjson huggingface_hub msgpack numpy packaging psutil py-cpuinfo pydantic pyyaml safetensors tqdm"


@functools.cache
def launchers():
    torch_bin()
    with locked("job-launchers"):
        if not (SITE / "deepspeed").exists():
            pip_install("--target", SITE, *THEIR_NEEDS.split())
            pip_install("--target", SITE, "--no-deps", *LAUNCHERS)
    return SITE


def assert_score(folder, least):
    done = run(HERE / "versus-job", "score", BINARY, folder, "--min-rate", least, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def test_recorded_jobs():
    assert_score(HERE / "recorded", "0.98")


def test_fresh_jobs(tmp_path):
    seed = os.environ.get("VERSUS_JOB_SEED", str(random.randrange(1000, 10**6)))
    print("VERSUS_JOB_SEED", seed)
    options = ["--seed", seed, "--cases", "70", "--torch", torch_bin().parent, "--launchers", launchers()]
    run(HERE / "versus-job", "record", *options, tmp_path, check=True, timeout=3000, env=dict(os.environ))
    assert_score(tmp_path, "0.9")
