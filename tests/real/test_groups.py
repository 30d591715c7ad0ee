"""plan.communicators against the groups that real PyTorch and Megatron make on the fake back end."""

import json
import math
import random
from pathlib import Path
from typing import Any

import pytest

from support import BUILD, PLAIN_ENV, alarms, assert_agreement, preflight, report_of, run
from support.pytorch import pip_install, torch_bin

MEGATRON = ["megatron-core==0.10.0", "megatron-core==0.16.1"]
HEALTHY = Path(__file__).parents[2] / "examples/healthy-h200.json"
# Runs `make` as each rank of the first node, and counts each group once, on its lowest rank there.
COUNT = """
import json, sys
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore

def leads(group, rank, local):
    here = [member for member in dist.get_process_group_ranks(group) if member < local]
    return len(here) > 1 and min(here) == rank

for sizes, ranks, local in json.load(sys.stdin):
    chosen = every = 0
    for rank in range(local):
        dist.init_process_group("fake", rank=rank, world_size=ranks, store=FakeStore())
        chosen += sum(leads(group, rank, local) for group in make(sizes))
        every += sum(leads(group, rank, local) for group in dist.distributed_c10d._world.pg_map)
        dist.destroy_process_group()
    print(json.dumps([chosen, every]))
"""
MESH = """
def make(sizes):
    return dist.init_device_mesh("cpu", tuple(sizes)).get_all_groups()
"""
PARALLEL_STATE = """
from megatron.core import parallel_state as state

def make(sizes):
    state.destroy_model_parallel()
    state.initialize_model_parallel(
        tensor_model_parallel_size=sizes["tp"], context_parallel_size=sizes["cp"], create_gloo_process_groups=False,
        pipeline_model_parallel_size=sizes["pp"], expert_model_parallel_size=sizes["ep"])
    return [state.get_tensor_model_parallel_group(), state.get_context_parallel_group(), state.get_data_parallel_group(),
            state.get_pipeline_model_parallel_group(), state.get_expert_model_parallel_group()]
"""


REFUSALS = """
import json, sys
import torch.distributed as dist
from megatron.core import parallel_state as state
from torch.testing._internal.distributed.fake_pg import FakeStore

dist.new_group = lambda *_, **__: None
for ranks, sizes in json.load(sys.stdin):
    dist.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
    try:
        state.initialize_model_parallel(**sizes)
        print("true")
    except RuntimeError:
        print("false")
    dist.destroy_process_group()
    state.destroy_model_parallel()
"""


def with_megatron(package: str) -> dict[str, str]:
    folder = BUILD / "full" / package
    torch_bin()
    if not folder.exists():
        pip_install("--no-deps", "--no-compile", "--target", folder, package, "numpy", "packaging")
    return PLAIN_ENV | {"PYTHONPATH": str(folder)}


def megatron_report(ranks: int, local: int, sizes: dict[str, int]) -> Any:
    line = ["torchrun", "--nnodes", ranks // local, "--nproc-per-node", local, "--master-addr=10.0.0.11", "train.py"]
    line += [f"--{name.replace('_', '-')}={size}" for name, size in sizes.items()]
    return report_of(preflight("--format=json", "--from", HEALTHY, "--dry-run", "--", *line))


def real_counts(make: str, cases: list[tuple[Any, int, int]], env: dict[str, str] = PLAIN_ENV) -> list[list[int]]:
    """For each case, the groups that `make` returns and all that exist."""
    done = run(torch_bin() / "python", "-c", make + COUNT, input=json.dumps(cases), env=env, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def predicted(ranks: int, local: int, *option: str) -> int:
    shape = ["--nnodes", ranks // local, "--nproc-per-node", local]
    plan = report_of(preflight("--format", "json", "--only", "nvls", *shape, *option))["plan"]
    assert plan["ranks"] == ranks
    return int(plan["communicators"])


def random_local_ranks(rng: random.Random, ranks: int) -> int:
    return rng.choice([local for local in (1, 2, 3, 4, 6, 8) if ranks % local == 0][-2:])


def test_a_mesh_over_the_whole_job_has_pytorchs_groups() -> None:
    rng = random.Random(1)
    meshes = [[rng.choice([1, 2, 2, 3, 4, 8]) for _ in range(rng.randint(1, 3))] for _ in range(60)]
    cases = [(sizes, math.prod(sizes), random_local_ranks(rng, math.prod(sizes))) for sizes in meshes]
    assert_agreement(
        [
            (predicted(ranks, local, "--mesh", "x".join(map(str, sizes))), real, f"{sizes}, {local} on a node")
            for (sizes, ranks, local), (real, _) in zip(cases, real_counts(MESH, cases), strict=True)
        ]
    )


def test_parallel_sizes_have_megatrons_groups_and_bound_its_slots() -> None:
    rng = random.Random(1)
    cases = []
    for _ in range(40):
        sizes = {"tp": rng.choice([1, 2, 4, 8]), "cp": rng.choice([1, 1, 2]), "pp": rng.choice([1, 2, 3])}
        sizes["dp"] = rng.choice([1, 2, 3, 4])
        ranks = math.prod(sizes.values())
        sizes["ep"] = rng.choice([ep for ep in (1, 2, 4) if sizes["dp"] * sizes["cp"] % ep == 0])
        cases.append((sizes, ranks, random_local_ranks(rng, ranks)))
    counts = real_counts(PARALLEL_STATE, cases, with_megatron(MEGATRON[-1]))
    results = []
    for (sizes, ranks, local), (real, every) in zip(cases, counts, strict=True):
        given = ",".join(f"{kind}={size}" for kind, size in sizes.items() if kind != "dp" or rng.random() < 0.5)
        results.append((predicted(ranks, local, "--parallel", given), real, f"{given}, {local} of {ranks} on a node"))
        shape = ["--nnodes", ranks // local, "--nproc-per-node", local, "--parallel", given]
        plan = report_of(preflight("--format=json", "--from", HEALTHY, *shape))["plan"]
        assert real <= every <= plan["multicast_slots"]["most"], given
    assert_agreement(results)


@pytest.mark.parametrize("package", MEGATRON)
def test_megatron_refuses_the_sizes_that_do_not_fit(package: str) -> None:
    rng = random.Random(1)
    kinds = {
        "pipeline_model_parallel_size": [1, 2, 3],
        "context_parallel_size": [1, 2],
        "expert_model_parallel_size": [2, 4, 8],
        "expert_tensor_parallel_size": [1, 2],
    }
    cases = []
    for _ in range(100):
        sizes = {name: rng.choice(values) for name, values in kinds.items() if rng.random() < 0.6}
        cases.append((rng.choice([8, 16, 24]), sizes | {"tensor_model_parallel_size": rng.choice([1, 2, 4])}))
    done = run(torch_bin() / "python", "-c", REFUSALS, input=json.dumps(cases), env=with_megatron(package), check=True)
    assert_agreement(
        [
            (
                "binding.sizes-do-not-fit" not in alarms(megatron_report(ranks, 8, sizes)),
                json.loads(real),
                (ranks, sizes),
            )
            for (ranks, sizes), real in zip(cases, done.stdout.splitlines(), strict=True)
        ]
    )
