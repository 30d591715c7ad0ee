"""--cluster through the PMIx of a real two-node Slurm."""

import json

import pytest
from launchers.slurm_cluster import Cluster

from support import alarms, finding

CHECK = "ncclpreflight --cluster --only cluster"
SRUN = "srun --mpi=pmix -N2 --ntasks-per-node=2"


@pytest.fixture(scope="module")
def on_slurm():
    with Cluster() as cluster:
        yield cluster.user


def test_agreement_is_quiet_and_a_pmix_program_follows(on_slurm):
    done = on_slurm(f"{SRUN} {CHECK} -- {CHECK} --format json")
    report = json.loads(done.stdout)
    assert (done.returncode, alarms(report), report["nodes_checked"]) == (0, {}, 2)
    assert done.stderr.count("2 of 2 nodes checked") == 1


def test_a_difference_stops_every_rank(on_slurm):
    on_slurm("sbatch -N2 --exclusive --wrap 'sleep 1'")  # so that it waits in the queue
    done = on_slurm(
        f"""{SRUN} bash -c '[ $SLURM_NODEID = 1 ] && export NCCL_PROTO=LL; {CHECK} --format json; echo $? >&2'"""
    )
    assert (alarms(json.loads(done.stdout)), done.stderr.split()) == (
        {"cluster.different-variables": "fail"},
        ["1"] * 4,
    )


def test_an_absent_rank_is_named_and_nothing_hangs(on_slurm):
    rank = f"""[ $SLURM_PROCID = 3 ] || {{ {CHECK} --cluster-timeout 5 --format json; echo "exit $? $((SECONDS <= 5))" >&2; }}"""
    done = on_slurm(f"{SRUN} bash -c '{rank}'")
    assert finding(json.loads(done.stdout), "cluster.missing-rank")["nodes"] == ["rank 3"]
    assert done.stderr.count("exit 1 1") == 3, done.stderr


def test_without_pmix_the_launch_lines_are_the_hint(on_slurm):
    done = on_slurm(f"srun -N1 {CHECK}")
    assert (done.returncode, "srun --mpi=pmix" in done.stderr) == (2, True)


def test_snapshots_through_the_launchers_own_output(on_slurm):
    done = on_slurm(
        "srun -N2 --output=snap-%N.json ncclpreflight snapshot; ncclpreflight --only cluster --format json --from snap-*.json"
    )
    assert (json.loads(done.stdout)["nodes_checked"], done.returncode) == (2, 0)
