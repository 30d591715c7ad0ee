"""One communicator over the job under a real mpirun, with the libnccl that adds on the CPU."""

from pathlib import Path

import pytest
from cluster.live_job import ALL_REDUCE, TRIALS, calls_in, fake_variables, report_from, small_profile, under_mpirun

from support import alarms, finding, status

ONE_GPU_EACH = "CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_LOCAL_RANK"


@pytest.mark.parametrize(
    ("layout", "ranks"),
    [
        ({"slots": 2}, 4),
        ({"slots": 2, "before": ONE_GPU_EACH}, 4),
        ({"options": "--nproc-per-node 8"}, 16),
        ({"options": "--dry-run -- torchrun --nnodes 2 --nproc-per-node 4 train.py"}, 8),
    ],
)
def test_a_sound_job_makes_one_communicator_and_reports_busbw(job, tmp_path, layout, ranks):
    report = report_from(job(2, **layout))
    measured, calls = report["all_reduce"], calls_in(tmp_path)
    assert (alarms(report), status(report, ALL_REDUCE)) == ({}, "passed")
    assert (measured["nodes"], measured["ranks"], measured["bytes"]) == (2, ranks, 1 << 20)
    assert measured["busbw"] == pytest.approx(measured["algbw"] * 2 * (ranks - 1) / ranks)
    assert 0 < measured["algbw"] <= (1 << 20) / 30e6  # the stand-in takes 30 ms
    assert (calls["ncclGetUniqueId"], calls["ncclCommInit"], calls["ncclCommDestroy"]) == (1, ranks, ranks)
    assert calls["cuDevicePrimaryCtxRetain"] == calls["cuDevicePrimaryCtxRelease_v2"] == ranks
    assert calls["cuMemAlloc_v2"] == calls["cuMemFree_v2"] == ranks


def test_a_node_that_spoils_one_value_is_named_and_nothing_starts(job):
    done = job(3, "-- echo started", "far corrupt", "n1")
    report = report_from(done, done.stderr)
    found = finding(report, ALL_REDUCE)
    assert (alarms(report), found["nodes"], found["owner"], done.stdout) == ({ALL_REDUCE: "fail"}, ["n1"], "node", "")
    assert "rank 0 on n1 got 1 wrong value" in found["message"]


def test_progress_is_shown_on_a_terminal_and_cleared_before_the_report(job):
    shown = job(2, "2>&1").stdout  # mpirun gives each rank a terminal for its stdout
    assert shown.index("trying an all-reduce over 2 nodes...") < shown.rindex("\x1b[K") < shown.index("{")
    assert "trying" not in job(2).stderr


def test_tasks_that_would_take_one_gpu_do_not_both_join(job):
    report = report_from(job(2, slots=2, before="CUDA_VISIBLE_DEVICES=3"))
    assert (alarms(report), status(report, ALL_REDUCE), report["all_reduce"]["ranks"]) == ({}, "unknown", 2)


def test_a_busy_gpu_is_left_out_and_the_trial_does_not_pass(job, tmp_path):
    report = report_from(job(2, slots=2, lines="gpu.1.processes = [{ pid = 77 }]"))
    assert (alarms(report), status(report, ALL_REDUCE), report["all_reduce"]["ranks"]) == ({}, "unknown", 2)
    assert calls_in(tmp_path)["cuDevicePrimaryCtxRetain"] == 2


def test_a_rank_that_cannot_try_blames_nobody(job):
    report = report_from(job(3, lines="cuda.calls.cuMemAlloc = 2"))
    assert (alarms(report), status(report, ALL_REDUCE)) == ({}, "unknown")


def test_a_job_that_is_known_to_hang_is_not_tried(job, tmp_path):
    report = report_from(job(2, before="[ $HOSTNAME = n2 ] && export NCCL_ALGO=Ring;", only="cluster"))
    assert (alarms(report), status(report, ALL_REDUCE)) == ({"cluster.different-variables": "fail"}, "unknown")
    assert calls_in(tmp_path)["cuDevicePrimaryCtxRetain"] == 0


def test_a_node_whose_own_trial_fails_is_one_finding(job):
    report = report_from(job(3, fault="ncclAllReduce error", hosts="n2", only="live"))
    assert (alarms(report), finding(report, "live.nccl-all-reduce")["nodes"]) == (
        {"live.nccl-all-reduce": "fail"},
        ["n2"],
    )
    assert (status(report, ALL_REDUCE), report["all_reduce"]["nodes"]) == ("unknown", 2)


def test_the_trial_has_the_variables_that_apply_has_changed(job):
    only = "cluster.nccl-differs-from-plan,nvls"
    report = report_from(job(2, "--nproc-per-node 8 --communicators 192 --apply --dry-run -- true", only=only))
    assert report["applied"]["set"] == {"NCCL_NVLS_ENABLE": "0"}
    assert status(report, "cluster.nccl-differs-from-plan") == "passed"  # the stand-in logs only if that is set


def test_a_choice_that_only_the_connections_show_is_found_on_its_node(job):
    connection = "Using network IB|Channel 00/0 : 1[0] -> 0[0] [receive] via NET/IB/0"
    log = f'export FAKE_NCCL_LOG="{connection}$([ $HOSTNAME = n2 ] || echo /GDRDMA)";'
    report = report_from(job(2, before=log, only="cluster.nccl-differs-from-plan"))
    found = finding(report, "cluster.nccl-differs-from-plan")
    assert (found["severity"], found["nodes"], "GPUDirect RDMA off" in found["message"]) == ("warn", ["n2"], True)


@pytest.mark.parametrize("fault", ["", "far ncclGroupEnd hang"])
def test_a_real_mpi_program_follows_and_no_trial_is_left(node, tmp_path, fault):
    mpi_program = Path(__file__).with_name("mpi_program.py")
    check = f'"$0" --live --cluster --cluster-timeout 15 --only {TRIALS} --profile {small_profile(tmp_path)}'
    command = f"""bash -c 'pgrep -x -P $$ ncclpreflight; exec /usr/bin/python3 {mpi_program}'"""
    variables = fake_variables(tmp_path, fault) + " OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp"
    done = under_mpirun(node(), 2, variables, f"exec {check} --report-only -- {command}", slots=2)
    assert (done.returncode, done.stdout) == (0, "sum 4\n" * 4), done.stderr
    assert ("hung" if fault else "busbw") in done.stderr


def test_a_start_that_may_only_be_slow_is_no_hang_if_it_had_too_little_time(job):
    report = report_from(job(2, "--cluster-timeout 8", "far ncclGroupEnd hang", lines="gpus.persistence = false"))
    check = next(check for check in report["checks"] if check["id"] == ALL_REDUCE)
    assert (alarms(report), check["status"], "persistence mode" in check["reason"]) == ({}, "unknown", True)


def test_the_node_at_fault_sends_its_drawing_for_the_page(job, tmp_path):
    job(3, f"--output html={tmp_path}/job.html", "far corrupt", "n2")
    page = (tmp_path / "job.html").read_text()
    assert "The node at fault, n2" in page and page.count('<a class="cell') == 3
    assert page.count('class="box gpu') == 8 and "NVSwitches" in page
