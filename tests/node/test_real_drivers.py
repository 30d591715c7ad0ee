"""What real drivers do on sound nodes: they start slowly, serve MPS, split a GPU, and ask for recoveries."""

import json
import time

import pytest

from support import BUILD, alarms, finding, status

H200 = 'base = "h200"\n'
JOB = ["--nnodes", "1", "--nproc-per-node"]
PROLOG = ["--context", "prolog", "--profile", "h200"]
MPS_DAEMON = 'processes = ["nvidia-cuda-mps-control"]\n'
HUNG = {"probe.driver-hung": "fail"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('env.SIMNODE_GPU_START_MS = "400"', {}),
        ('env.SIMNODE_GPU_START_MS = "100"\nnvml.init = "hang"', HUNG),
        ('env.SIMNODE_CALL_MS = "10"', {}),
        ('cuda.init = "slow"\ngpus.persistence = false', {}),
        ('cuda.init = "slow"', HUNG),
        ('cuda.init = "hang"\ngpus.persistence = false', HUNG),
    ],
    ids=["gpu-by-gpu", "stops-after-the-gpus", "call-by-call", "cold", "slow-for-no-cause", "cold-and-hung"],
)
def test_a_start_that_outlasts_the_timeout_is_hung_only_without_progress_or_cause(node, lines, expected):
    assert alarms(node(H200 + lines).report(*JOB, "8", "--timeout", "2")) == expected


def test_endless_progress_ends_and_blames_no_driver(node):
    report = node(H200 + 'env.SIMNODE_CALL_MS = "100"').report(*JOB, "8", "--timeout", "0.5")
    assert alarms(report) == {"probe.unfinished": "warn"}


def test_other_ranks_wait_for_a_slow_start_and_later_steps_keep_their_time(node, tmp_path):
    script = """mkdir /opt/checks; printf '#!/bin/sh\\nsleep 1.2; echo {\\\\"schema\\\\":1,\\\\"findings\\\\":[]}' >/opt/checks/x
    chmod 755 /opt/checks/x; export SLURM_JOB_ID=7 SLURM_STEP_ID=0
    for rank in 0 1; do SLURM_PROCID=$rank "$0" --format json --nnodes 1 --timeout 2 --checks-dir /opt/checks >/$rank & done
    wait; jq -s . /0 /1"""
    done = node(H200 + f'env = {{ SIMNODE_GPU_START_MS = "550", SIMNODE_TRACE = "{tmp_path}/trace" }}').shell(script)
    assert [alarms(report) for report in json.loads(done.stdout)] == [{}, {}]
    assert (tmp_path / "trace").read_text().count("nvml init") == 1


def test_by_default_a_silent_start_gets_longer_where_no_daemon_keeps_the_gpus_up(node):
    start = time.monotonic()
    report = node(H200 + 'env.SIMNODE_START_MS = "31000"\ngpus.persistence = false').report("--only", "gpu.lost")
    assert (alarms(report), status(report, "gpu.lost"), time.monotonic() - start > 30) == ({}, "passed", True)


@pytest.mark.parametrize(
    ("lines", "works"),
    [('gpus.compute_capability = "11.0"', True), ("gpus.persistence = false", True), ("", False)],
    ids=["no-kernels", "cold", "no-cause"],
)
def test_a_first_communicator_gets_longer_for_a_known_cause(node, tmp_path, lines, works):
    for_cuda_12 = (BUILD / "tests/fake_nccl/libnccl.so.2").read_bytes().replace(b"+cuda13.0", b"+cuda12.6")
    (tmp_path / "libnccl.so.2").write_bytes(for_cuda_12)
    (tmp_path / "small.toml").write_text('extends = "h200"\n[gpu]\nall_reduce_mib = 2\n')
    case = f'{H200}{lines}\nenv = {{ LD_LIBRARY_PATH = "{tmp_path}", FAKE_NCCL = "ncclCommInitAll compiles" }}'
    options = ["--live", "--only", "live.nccl-all-reduce", "--timeout", "2", "--profile", tmp_path / "small.toml"]
    assert status(node(case).report(*JOB, "2", *options), "live.nccl-all-reduce") == ("passed" if works else "found")


@pytest.mark.parametrize("fault", [805, 807, 809, '"hang"'])
def test_a_users_mps_daemon_stops_a_job_and_drains_no_node(node, fault):
    h200 = node(f"{H200}{MPS_DAEMON}cuda.init = {fault}")
    assert h200.report(*PROLOG, "--timeout", "1")["go"]
    failures = [f for f in h200.report(*JOB, "8", "--timeout", "1")["findings"] if f["severity"] == "fail"]
    assert [(f["owner"], "MPS" in f["message"]) for f in failures] == [("job", True)]


def test_an_mps_daemon_is_no_excuse_for_a_driver_that_hangs_everywhere(node):
    report = node(f'{H200}{MPS_DAEMON}cuda.init = "hang"\nnvml.init = "hang"').report(*PROLOG, "--timeout", "0.5")
    assert (report["go"], finding(report, "probe.driver-hung")["owner"]) == (False, "node")


@pytest.mark.parametrize(("pipe", "expected"), [("/mps/control", {}), ("/mps/log", {"gpu.cannot-be-opened": "fail"})])
def test_an_exclusive_gpu_admits_the_clients_of_an_unseen_mps_server(node, pipe, expected):
    lines = 'gpu.0 = { compute_mode = "exclusive_process", processes = [{ pid = 48211 }] }\n'
    lines += f'env.CUDA_MPS_PIPE_DIRECTORY = "/mps"\nfiles."{pipe}" = ""'
    assert alarms(node(H200 + lines).report(*JOB, "1")) == expected


@pytest.mark.parametrize(
    ("action", "drains", "fix"),
    [
        ("recover_imex_domain", False, "nvidia-imex"),
        ("not_yet_defined", False, "nvidia-smi -q"),
        ("drain_p2p", True, "end the node's GPU processes"),
        ("bus_reset", True, "--gpu-reset bus"),
        ("system_reboot", True, "then reboot it"),
    ],
)
def test_each_recovery_action_has_its_own_weight_and_fix(node, action, drains, fix):
    report = node(f'{H200}gpu.2.recovery_action = "{action}"').report(*PROLOG)
    assert (report["go"], fix in finding(report, "gpu.needs-reset")["fix"]) == (not drains, True)


MIG_ON_THE_LAST = H200 + "gpu.7 = { mig = true, mig_instance = true }\n"


@pytest.mark.parametrize(
    ("visible", "ranks", "expected"),
    [
        ("0,1,2,3", 4, {}),
        ("7", 1, {}),
        ("0,1,7", 2, {"gpu.mig-enabled": "fail"}),
        (None, 4, {"gpu.mig-enabled": "fail"}),
    ],
)
def test_a_mig_instance_hides_the_whole_gpus_only_from_a_job_that_sees_it(node, visible, ranks, expected):
    case = MIG_ON_THE_LAST + (f'env.CUDA_VISIBLE_DEVICES = "{visible}"' if visible else "")
    assert alarms(node(case).report(*JOB, ranks, "--profile", "h200")) == expected


def test_a_prolog_looks_past_a_mig_instance(node):
    assert alarms(node(MIG_ON_THE_LAST).report(*PROLOG)) == {}
    assert alarms(node(MIG_ON_THE_LAST + "gpu.2.remap_failed = true").report(*PROLOG)) == {"gpu.remap-failed": "fail"}


def test_a_gpu_without_memory_of_its_own_is_busy_by_its_processes(node):
    case = f'{H200}nvml.calls.nvmlDeviceGetMemoryInfo = 3\ncuda.calls.cuDevicePrimaryCtxRetain = "crash"\n'
    live = [*JOB, "1", "--live", "--only", "live.nccl-all-reduce"]
    assert status(node(case).report(*live), "live.nccl-all-reduce") == "found"
    assert status(node(case + "gpu.0.processes = [{ pid = 7 }]").report(*live), "live.nccl-all-reduce") == "unknown"


@pytest.mark.parametrize(
    ("version", "fault", "visible", "expected"),
    [
        ("2.31.2", "lost = true", "0,1", {"gpu.lost": "fail"}),
        ("2.32.3", "lost = true", "0,1", {"gpu.lost": "warn"}),
        ("2.32.3", "lost = true", "6,7", {"gpu.lost": "fail"}),
        ("2.32.3", "calls.nvmlDeviceGetHandleByIndex = 999", "0,1,7", {"gpu.lost": "fail"}),
        ("2.31.2", "calls.nvmlDeviceGetHandleByPciBusId = 999", "0,1,7", {"gpu.lost": "warn"}),
        ("2.31.2", "calls.nvmlDeviceGetIndex = 999", "6,7", {}),
        ("2.31.2", "calls.nvmlDeviceGetHandleByIndex = 4", "0,1", {"gpu.query-refused": "fail"}),
        ("2.31.2", "calls.nvmlP2PStatusOfPair = 3", "0,1", {"gpu.query-refused": "fail"}),
        ("2.32.3", "calls.nvmlDeviceGetP2PStatus = 3", "0,1", {}),
    ],
)
def test_an_error_of_nvml_fails_only_the_jobs_whose_nccl_meets_it(node, version, fault, visible, expected):
    case = f'{H200}nccl.system.version = "{version}"\ngpu.7.{fault}\nenv.CUDA_VISIBLE_DEVICES = "{visible}"'
    assert alarms(node(case).report(*JOB, "2", "--skip", "known")) == expected


def test_a_prolog_drains_for_a_dead_gpu_whatever_the_release_and_never_for_a_refused_call(node):
    assert not node(H200 + 'nccl.system.version = "2.32.7"\ngpu.7.lost = true').report(*PROLOG)["go"]
    assert node(H200 + "nvml.calls.nvmlDeviceGetP2PStatus = 3").report(*PROLOG)["go"]


def test_links_beyond_the_eighteenth_are_read(node):
    snapshot = node('base = "b200"\ngpus.nvlinks = 36\ngpu.0.nvlinks_down = [35]').preflight("snapshot").stdout
    assert [link["up"] for link in json.loads(snapshot)["nvml"]["gpus"][0]["nvlinks"]] == [True] * 35 + [False]


@pytest.mark.parametrize(
    ("pools", "version", "expected"),
    [("false", "2.27.5", {"known.vgpu-lacks-memory-pools": "fail"}), ("false", "2.22.3", {}), ("true", "2.27.5", {})],
)
def test_a_vgpu_without_memory_pools_stops_the_releases_that_make_one(node, pools, version, expected):
    case = f'{H200}gpus = {{ vgpu = true, memory_pools = {pools} }}\nnccl.system.version = "{version}"'
    assert alarms(node(case).report(*JOB, "2", "--only", "known.vgpu-lacks-memory-pools")) == expected
