"""What one rank of a launch leaves for the others is used only where it is true."""

import json

import pytest

from support import BUILD, alarms

STEP = "export SLURM_JOB_ID=7 SLURM_STEP_ID=0\n"
CHECK = '"$0" --profile h200 --nnodes 2 --format json'


@pytest.fixture
def traced(node, tmp_path):
    """Runs a script, and counts how often a simulated library was started."""

    def starts(script, library="cuda"):
        (tmp_path / "trace").write_text("")
        node(f'base = "h200"\nenv.SIMNODE_TRACE = "{tmp_path}/trace"').shell(script, check=True)
        return (tmp_path / "trace").read_text().count(f"{library} init\n")

    return starts


def test_the_ranks_of_one_check_probe_once(traced):
    assert traced(STEP + f"for rank in 0 1 2; do SLURM_PROCID=$rank {CHECK}; done") == 1


@pytest.mark.parametrize(
    "difference",
    ["SLURM_PROCID=0", "SLURM_STEP_ID=1", "SLURM_JOB_ID=8", "SLURM_RESTART_COUNT=1", "LD_LIBRARY_PATH=/opt/compat"],
)
def test_another_check_launch_or_driver_probes_again(traced, difference):
    assert traced(STEP + f"SLURM_PROCID=0 {CHECK}; SLURM_PROCID=1 {difference} {CHECK}") == 2


def test_a_later_check_sees_a_gpu_that_has_gone(node):
    script = f"""SLURM_PROCID=0 {CHECK} >/dev/null; SLURM_PROCID=1 {CHECK} >/dev/null
    echo 0xffff >/tmp/gone; mount --bind /tmp/gone /sys/bus/pci/devices/0000:7a:00.0/vendor; SLURM_PROCID=1 {CHECK}"""
    assert alarms(json.loads(node().shell(STEP + script).stdout))


def test_each_rank_is_judged_by_its_own_variables_and_limits(node):
    odd = f"(ulimit -n 100; SLURM_PROCID=1 CUDA_VISIBLE_DEVICES=3 NCCL_SOCKET_IFNAME=bond0 {CHECK})"
    report = json.loads(node().shell(STEP + f"SLURM_PROCID=0 {CHECK} >/dev/null; {odd}").stdout)
    assert ({"limits.open-files", "socket.no-interface"} <= set(alarms(report)), len(report["plan"]["gpus"])) == (
        True,
        1,
    )


def test_a_trial_on_some_gpus_does_not_speak_for_others(traced, tmp_path):
    # A small all-reduce, so that the second rank starts while the first one's facts are still fresh.
    (tmp_path / "small.toml").write_text('extends = "h200"\n[gpu]\nall_reduce_mib = 2\n')
    live = f'LD_LIBRARY_PATH={BUILD}/tests/fake_nccl "$0" --live --only live.nccl-all-reduce --nnodes 1'
    live += f" --profile {tmp_path}/small.toml"
    first = STEP + f"SLURM_PROCID=0 CUDA_VISIBLE_DEVICES=0,1 {live}\n"
    alone = traced(first)
    assert traced(first + f"SLURM_PROCID=1 CUDA_VISIBLE_DEVICES=0,1 {live}") == alone
    assert traced(first + f"SLURM_PROCID=1 CUDA_VISIBLE_DEVICES=2,3 {live}") > alone


def test_a_skipped_check_starts_no_probe_of_its_own(traced):
    all_but_limits = "gpu,nvls,topology,binding,nccl,rdma,shm,env,socket,live,known,cluster,probe"
    assert traced('"$0" --nnodes 1', "nvml") == 1
    assert traced(f'"$0" --nnodes 1 --skip {all_but_limits},limits', "nvml") == 0


WORKER = "export TORCHELASTIC_RUN_ID=j TORCHELASTIC_RESTART_COUNT=0\n"


def test_workers_that_live_side_by_side_probe_once(traced):
    first = f"LOCAL_RANK=0 {CHECK} -- sh -c 'touch /tmp/checked; exec sleep 60' &"
    wait = "until [ -e /tmp/checked ]; do sleep 0.05; done"
    second = f"LOCAL_RANK=1 {CHECK} -- sh -c 'touch /tmp/checked; exec sleep 60' &"
    assert traced(f"{WORKER}{first} {wait}; rm /tmp/checked; {second} {wait}; kill %1 %2") == 1


def test_a_worker_that_is_started_again_takes_nothing_from_those_that_ended(traced):
    """torchrun keeps its restart count when a peer failed, and rank 0 may have been ended before its first check."""
    assert traced(WORKER + f"LOCAL_RANK=1 {CHECK}; LOCAL_RANK=0 {CHECK}; true") == 2
