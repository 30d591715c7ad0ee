"""A job outlives a broken node, on a real Slurm cluster. Slurm tries n1 first, and n1 has lost a GPU."""

import re

import pytest

from launchers.slurm_cluster import Cluster
from launchers.waiting import wait_until

LOST_GPU = "gpu.3.lost = true"
REQUEUE_SECONDS = 5  # the least that Slurm takes
EXAMPLE = "/usr/share/ncclpreflight/slurm/requeue.sbatch"
WHY = "ncclpreflight drained n1: gpu.lost: GPU 3 is lost."


def submit(cluster, arguments):
    done = cluster.user(f"sbatch --parsable {arguments}")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def field(cluster, job, name):
    found = re.search(rf"\b{name}=(.*?)(?= +\w+=|\s*$)", cluster.admin("scontrol", "show", "job", job), re.MULTILINE)
    return found and found[1]


def wait_for(cluster, job, state, restarts):
    def has_come():
        return (field(cluster, job, "JobState"), field(cluster, job, "Restarts")) == (state, str(restarts))

    wait_until(has_come, seconds=90)
    wait_until(lambda: not cluster.admin("squeue", "-h", "-t", "completing"))  # a hold would have come by then


@pytest.fixture(scope="module")
def with_prolog():
    with Cluster(n1=LOST_GPU, requeue_seconds=REQUEUE_SECONDS) as cluster:
        yield cluster


@pytest.fixture
def hooked(with_prolog):
    yield with_prolog
    with_prolog.admin("scancel", "--user=65534")
    wait_until(lambda: not with_prolog.admin("squeue", "-h"))
    with_prolog.admin("scontrol", "update", "nodename=n1", "state=resume")


@pytest.fixture(scope="module")
def unhooked():
    with Cluster(n1=LOST_GPU, hooks=False, requeue_seconds=REQUEUE_SECONDS) as cluster:
        for node in ("n1", "n2"):
            cluster.path(node, "/usr/bin/torchrun").write_text('#!/bin/sh\necho "torchrun on $(hostname)"\n')
            cluster.path(node, "/usr/bin/torchrun").chmod(0o755)
        yield cluster
        assert cluster.drained() == {}


def test_a_drain_sends_the_job_on_to_a_sound_node_and_says_why(hooked):
    job = submit(hooked, "--gpus-per-node=8 --wrap hostname")
    wait_for(hooked, job, "COMPLETED", restarts=1)
    assert (hooked.out / f"slurm-{job}.out").read_text() == "n2\n" and list(hooked.drained()) == ["n1"]
    assert WHY in hooked.user(f"scontrol show job {job}").stdout


def test_a_job_of_two_nodes_waits_for_the_repair_without_a_hold(hooked):
    job = submit(hooked, "-N2 --gpus-per-node=8 --wrap 'srun hostname'")
    wait_for(hooked, job, "PENDING", restarts=1)
    assert field(hooked, job, "Priority") != "0" and list(hooked.drained()) == ["n1"]


def test_two_broken_nodes_at_once_do_not_hold_the_job(hooked):
    with hooked.replaced("n2", "/etc/site-profile.toml", 'extends = "b200"'):
        job = submit(hooked, "-N2 --gpus-per-node=8 --wrap 'srun hostname'")
        wait_until(lambda: len(hooked.drained()) == 2)
        wait_for(hooked, job, "PENDING", restarts=1)
    priority = field(hooked, job, "Priority")
    hooked.admin("scancel", job)
    hooked.admin("scontrol", "update", "nodename=n2", "state=resume")
    assert priority != "0"


def test_only_the_task_of_an_array_that_met_the_node_is_requeued(hooked):
    hooked.admin("scontrol", "update", "nodename=n1", "state=drain", "reason=later")
    job = submit(hooked, "--array=1-2 --exclusive --gpus-per-node=8 --wrap 'sleep 600'")
    wait_for(hooked, f"{job}_1", "RUNNING", restarts=0)
    hooked.admin("scontrol", "update", "nodename=n1", "state=resume")
    wait_for(hooked, f"{job}_2", "PENDING", restarts=1)
    assert field(hooked, f"{job}_2", "Priority") != "0"
    assert [field(hooked, f"{job}_1", name) for name in ("JobState", "AdminComment")] == ["RUNNING", None]


def test_a_job_that_keeps_draining_nodes_is_held(hooked):
    job = submit(hooked, "--hold -w n1 --gpus-per-node=8 --wrap hostname")
    hooked.admin("scontrol", "update", f"jobid={job}", f"admincomment={WHY} {WHY}")
    hooked.admin("scontrol", "release", job)
    wait_for(hooked, job, "PENDING", restarts=1)
    hooked.admin("scontrol", "update", "nodename=n1", "state=resume")
    wait_for(hooked, job, "PENDING", restarts=2)
    assert field(hooked, job, "Priority") == "0" and field(hooked, job, "AdminComment").count(WHY) == 4


def test_srun_is_told_why(hooked):
    done = hooked.user("srun -w n1 --gpus-per-node=1 echo ran")
    assert (done.returncode != 0, done.stdout, WHY in done.stderr) == (True, "", True), done.stderr


def test_a_batch_script_leaves_the_node_out_by_itself(unhooked):
    job = submit(unhooked, f"-N1 --export=ALL,SLURM_RESTART_COUNT=7 {EXAMPLE} train.py")  # as after preemptions
    wait_for(unhooked, job, "COMPLETED", restarts=1)
    output = (unhooked.out / f"slurm-{job}.out").read_text()
    assert "GPU 3 is lost" in output and "requeueing without n1\n" in output and output.endswith("torchrun on n2\n")
    assert [field(unhooked, job, name) for name in ("ExcNodeList", "Comment")] == ["n1", "[broken n1]"]


def test_a_batch_script_keeps_its_own_exclusions(unhooked):
    job = submit(unhooked, f"-N1 --exclude=n2 {EXAMPLE} train.py")
    wait_until(lambda: field(unhooked, job, "ExcNodeList") in ("n2,n1", "n[1-2]"))
    unhooked.admin("scancel", job)


def test_a_batch_script_gives_up_after_three_requeues(unhooked):
    job = submit(unhooked, f"-N2 --comment='mine[broken a][broken b,c][broken d]' {EXAMPLE} train.py")
    wait_for(unhooked, job, "FAILED", restarts=0)
    assert (unhooked.out / f"slurm-{job}.out").read_text().endswith("giving up: n1 is broken too\n")


def test_a_jobs_own_mistake_is_not_requeued(unhooked):
    job = submit(unhooked, f"-N1 -w n2 --export=ALL,NCCLPREFLIGHT_NPROC_PER_NODE=9 {EXAMPLE} train.py")
    wait_for(unhooked, job, "FAILED", restarts=0)
    assert "binding.too-many-ranks" in (unhooked.out / f"slurm-{job}.out").read_text()
