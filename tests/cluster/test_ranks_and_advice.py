"""--cluster under a real mpirun on a simulated GPU node. Ranks that change their host name stand for other nodes."""

import json

from support import alarms, finding

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
AS_NODES = "unshare --uts bash -c 'hostname n$PMIX_RANK; export OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1; {}' \"$0\""
SKIP = "--cluster --skip cluster.path-broken,cluster.name-unresolved,socket.host-name"


def test_ranks_with_their_own_gpus_are_quiet(node):
    done = node().shell(
        f"""{MPIRUN} -np 4 bash -c 'CUDA_VISIBLE_DEVICES=$PMIX_RANK exec "$0" --cluster --format json' "$0" """
    )
    assert (alarms(json.loads(done.stdout)), done.returncode) == ({}, 0)


def test_two_ranks_on_one_gpu_are_found_by_uuid(node):
    done = node().shell(
        f"""{MPIRUN} -np 4 bash -c 'CUDA_VISIBLE_DEVICES=$((PMIX_RANK % 3)) exec "$0" --cluster --format json' "$0" """
    )
    report = json.loads(done.stdout)
    assert alarms(report) == {"cluster.shared-gpu": "fail"}
    assert "rank 0 and rank 3" in finding(report, "cluster.shared-gpu")["message"]


def test_job_wide_advice_from_one_node_is_applied_on_every_rank(node):
    """Only n1 finds NVLS broken, and alone it would have to withhold the cure."""
    rank = f"""[ $PMIX_RANK = 1 ] && many="--communicators 192"; exec "$0" {SKIP} --nproc-per-node 8 $many --apply -- printenv NCCL_NVLS_ENABLE"""
    done = node('base = "h200"\nnccl.system.version = "2.29.7"').shell(f"{MPIRUN} -np 3 {AS_NODES.format(rank)}")
    assert (done.returncode, done.stdout) == (0, "0\n0\n0\n"), done.stderr


def test_advice_that_does_not_make_a_go_starts_no_rank(node):
    rank = f"""[ $PMIX_RANK = 1 ] && export CUDA_VISIBLE_DEVICES=0,1; exec "$0" {SKIP} --nproc-per-node 8 --communicators 192 --apply -- echo started"""
    done = node('base = "h200"\nnccl.system.version = "2.29.7"').shell(f"{MPIRUN} -np 3 {AS_NODES.format(rank)}")
    assert (done.returncode, done.stdout) == (1, "")
    assert "binding.too-many-ranks (job) on n1" in done.stderr
