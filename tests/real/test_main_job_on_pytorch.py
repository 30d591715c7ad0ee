"""The main job on the real thing: PyTorch's FSDP and its own libnccl use up the switches of a simulated H200 node."""

import re

import pytest

from support import BINARY
from support.pytorch import torch_bin

# NCCL 2.28 gives NVLS to two GPUs, so a 2x2 mesh takes four slots. The smallest FSDP mesh has those four ranks.
RANKS, MESH, SLOTS = 4, "2x2", 128
LAYERS = SLOTS // 4 + 1
PROGRAM = f"""
import os
import torch
import torch.distributed as dist
from torch.distributed.fsdp import fully_shard

device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
torch.cuda.set_device(device)
dist.init_process_group("nccl", device_id=device)
model = torch.nn.Sequential(*(torch.nn.RMSNorm(8, device=device) for _ in range({LAYERS})))
for layer in model:
    fully_shard(layer, reshard_after_forward=2)
fully_shard(model)
model(torch.ones(8, device=device)).sum().backward()
os.write(1, f"trained with NCCL_NVLS_ENABLE={{os.environ['NCCL_NVLS_ENABLE']}}\\n".encode())
os._exit(0)
"""
# With this value, the release that PyTorch installs may not go on after a failed bind.
CASE = 'base = "h200"\nenv.NCCL_NVLS_ENABLE = "1"\nenv.NCCL_DEBUG = "WARN"\nenv.OMP_NUM_THREADS = "1"'
CHECK = [BINARY, "--profile", "h200", "--mesh", f"{MESH}:{LAYERS}"]


@pytest.fixture
def launch(node, tmp_path):
    (tmp_path / "train.py").write_text(PROGRAM)
    torchrun = [torch_bin() / "torchrun", "--nproc-per-node", RANKS, tmp_path / "train.py"]
    return lambda *check: node(CASE).run("real-torch", *check, *torchrun)


def most_slots_taken(done):
    return max(map(int, re.findall(r"multicast_slots=(\d+)", done.stderr)), default=0)


def test_without_the_advice_the_program_dies(launch):
    done = launch()
    assert (done.returncode, most_slots_taken(done), "trained" in done.stdout) == (1, SLOTS, False), done.stderr
    assert "Failed to bind NVLink SHARP (NVLS) Multicast memory" in done.stdout + done.stderr


def test_the_check_says_so_and_starts_nothing(launch):
    done = launch(*CHECK, "--")
    assert (done.returncode, most_slots_taken(done), done.stdout) == (1, 0, "")
    assert "FAIL nvls.slots-exhausted" in done.stderr


def test_with_the_advice_applied_it_trains(launch):
    done = launch(*CHECK, "--apply", "--")
    assert (done.returncode, most_slots_taken(done)) == (0, 0), done.stderr
    assert done.stdout.count("trained with NCCL_NVLS_ENABLE=0") == RANKS
