"""--live on stand-ins that fail, hang, corrupt data and count handles."""

import re
from collections import Counter

import pytest

from support import BUILD, alarms, finding, status

ONE_NODE = ["--live", "--nnodes", "1"]
PAIRS = {
    "cuDevicePrimaryCtxRetain": ["cuDevicePrimaryCtxRelease_v2"],
    "cuMemFree_v2": ["cuMemAlloc_v2"],
    "ncclCommDestroy": ["ncclCommInit"],
    "ibv_close_device": ["ibv_open_device"],
    "ibv_dealloc_pd": ["ibv_alloc_pd"],
    "ibv_destroy_cq": ["ibv_create_cq"],
    "ibv_destroy_qp": ["ibv_create_qp"],
}


@pytest.fixture
def live(node, tmp_path):
    """Judges a node that has the fake libnccl, and returns the report and the count of each call."""

    def judge(lines, *arguments, fault="", floor=0, queue_pairs=None):
        (tmp_path / "trace").write_text("")
        (tmp_path / "small.toml").write_text(f'extends = "h200"\n[gpu]\nall_reduce_mib = 2\nbusbw_floor = {floor}\n')
        env = f'LD_LIBRARY_PATH = "{BUILD}/tests/fake_nccl"\nFAKE_NCCL = "{fault}"\nSIMNODE_TRACE = "{tmp_path}/trace"'
        env += f'\nSIMNODE_QUEUE_PAIRS = "{queue_pairs}"' if queue_pairs else ""
        report = node(f'base = "h200"\n{lines}\n[env]\n{env}\n').report(
            "--profile", tmp_path / "small.toml", *arguments
        )
        return report, Counter((tmp_path / "trace").read_text().split()[1::2])

    return judge


def assert_nothing_leaked(calls):
    for one, others in PAIRS.items():
        assert calls[one] == sum(calls[other] for other in others), one


def test_without_live_nothing_is_allocated(live):
    report, calls = live("", "--nnodes", "2")
    assert status(report, "live.nvls-bind") == "disabled"
    assert not [call for call in calls if re.search("Ctx|Mem(Alloc|Create)|Multicast|ibv_reg_mr|nccl", call)]


def test_a_healthy_node_passes_and_leaks_nothing(live):
    report, calls = live("", *ONE_NODE, "--communicators", "10")
    assert alarms(report) == {}
    assert [status(report, f"live.{name}") for name in ("nvls-bind", "nvls-slots", "nccl-all-reduce")] == ["passed"] * 3
    assert calls["cuMulticastCreate"] == 20
    assert calls["cuMulticastBindMem"] == calls["cuMulticastUnbind"] == 160
    assert calls["cuMemRelease"] == calls["cuMulticastBindMem"] + calls["cuMulticastCreate"]
    assert_nothing_leaked(calls)


def test_busbw_is_algbw_scaled_as_in_nccl_tests(live):
    message = finding(live("", *ONE_NODE)[0], "live.nccl-bandwidth")["message"]
    algbw, busbw = map(float, re.findall(r"bw ([\d.]+) GB/s", message))
    assert busbw == pytest.approx(algbw * 2 * 7 / 8, abs=0.2)


def test_a_trial_is_reported_beside_the_model_and_nccls_own_estimate(live):
    measured = live("", *ONE_NODE)[0]["all_reduce"]
    assert measured["nccl_estimate"] == pytest.approx((2 << 20) / 1e6 * 2 * 7 / 8, abs=0.1)  # it says a millisecond
    assert 50 < measured["expected_busbw"] < 200  # latency rules at this size
    report, _ = live("", *ONE_NODE, fault="ncclGroupSimulateEnd error")
    assert (alarms(report), report["all_reduce"]["nccl_estimate"]) == ({}, None)


def test_a_failed_bind_leaks_nothing(live):
    report, calls = live("multicast.free_slots = 3", *ONE_NODE, "--communicators", "10")
    assert alarms(report) == {"live.nvls-slots": "fail"}
    assert calls["cuMemRelease"] == calls["cuMulticastBindMem"] + calls["cuMulticastCreate"]
    assert calls["cuMulticastUnbind"] == 3 * 8


def test_slots_are_not_counted_on_a_shared_board(live):
    report, calls = live("", *ONE_NODE, "--nproc-per-node", "4", "--communicators", "10")
    assert (calls["cuMulticastCreate"], calls["cuMulticastAddDevice"]) == (1, 4)
    assert status(report, "live.nvls-slots") == "unknown"


def test_a_busy_gpu_is_left_alone(live):
    _, calls = live("gpu.2.processes = [{ pid = 77 }]", *ONE_NODE, "--communicators", "10")
    assert (calls["cuMulticastCreate"], calls["cuMulticastAddDevice"], calls["ncclCommInit"]) == (1, 7, 7)


def test_a_single_gpu_gets_a_communicator_of_one_rank(live):
    report, calls = live("", *ONE_NODE, "--nproc-per-node", "1", floor=1)
    assert (alarms(report), status(report, "live.nccl-all-reduce"), calls["ncclCommInit"]) == ({}, "passed", 1)
    assert "all_reduce" not in report  # it has no bandwidth
    assert alarms(live("", *ONE_NODE, "--nproc-per-node", "1", fault="corrupt")[0]) == {"live.nccl-all-reduce": "fail"}
    assert_nothing_leaked(calls)


def test_the_trial_gets_a_plugin_that_only_commands_library_path_leads_to(live):
    plugin = 'library.net = { path = "/opt/net/libnccl-net.so", symbols = ["ncclNetPlugin_v10"] }'
    command = ["env", f"LD_LIBRARY_PATH=/opt/net:{BUILD}/tests/fake_nccl", "true"]
    report, _ = live(plugin, *ONE_NODE, "--dry-run", "--", *command)
    assert (report["plan"]["network"]["transport"], status(report, "live.nccl-differs-from-plan")) == (
        "plugin",
        "passed",
    )


def test_the_jobs_own_log_gets_nothing_from_the_trial(live, tmp_path):
    command = ["env", f"NCCL_DEBUG_FILE={tmp_path}/job.log", "NCCL_NVLS_ENABLE=0", "true"]
    report, _ = live("", *ONE_NODE, "--dry-run", "--", *command)
    assert (status(report, "live.nccl-differs-from-plan"), (tmp_path / "job.log").exists()) == ("passed", False)


def test_a_library_that_logs_nothing_confirms_no_plan(live):
    assert status(live("", *ONE_NODE)[0], "live.nccl-differs-from-plan") == "unknown"


def test_advice_that_changes_the_plan_does_not_turn_the_trial_against_it(node, tmp_path):
    case = f'base = "h200"\nenv.LD_LIBRARY_PATH = "{BUILD}/tests/fake_nccl"\nenv.FAKE_NCCL_LOG = "8 nvls channels"'
    (tmp_path / "small.toml").write_text('extends = "h200"\n[gpu]\nall_reduce_mib = 2\nbusbw_floor = 0\n')
    options = [*ONE_NODE, "--profile", tmp_path / "small.toml", "--communicators", "192", "--skip", "live.nvls-slots"]
    report = node(case).report(*options, "--apply", "--dry-run", "--", "true")
    assert (report["applied"]["set"], status(report, "live.nccl-differs-from-plan")) == (
        {"NCCL_NVLS_ENABLE": "0"},
        "passed",
    )


def test_a_prolog_tries_only_the_gpus_of_its_job(node, tmp_path):
    case = f'base = "h200"\nenv = {{ CUDA_VISIBLE_DEVICES = "2,3", SIMNODE_TRACE = "{tmp_path}/trace" }}'
    assert status(node(case).report("--live", "--context", "prolog"), "live.nvls-bind") == "passed"
    assert (tmp_path / "trace").read_text().count("cuDevicePrimaryCtxRetain") == 2


@pytest.mark.parametrize(
    ("fault", "owner", "words"),
    [
        ("ncclCommInitAll error", "job", "unhandled system error"),
        ("ncclGroupEnd hang", "job", "hung in ncclGroupEnd"),
        ("ncclGroupEnd crash", "job", "crashed in ncclGroupEnd"),
        ("corrupt", "node", "1 wrong value"),
    ],
)
def test_a_bad_all_reduce_fails(live, fault, owner, words):
    report, _ = live("", *ONE_NODE, "--timeout", "3", fault=fault)
    assert alarms(report) == {"live.nccl-all-reduce": "fail"}
    assert finding(report, "live.nccl-all-reduce")["owner"] == owner
    assert words in finding(report, "live.nccl-all-reduce")["message"]


@pytest.mark.parametrize(("fault", "expected"), [("slow", {"live.nccl-bandwidth": "warn"}), ("slow-once", {})])
def test_slow_is_a_warning_after_one_retry(live, fault, expected):
    assert alarms(live("", *ONE_NODE, fault=fault, floor=1)[0]) == expected


@pytest.mark.parametrize(
    ("lines", "call"),
    [
        ("", "ibv_reg_dmabuf_mr"),
        ("driver.peermem = false", "ibv_reg_dmabuf_mr"),
        ("gpus.dma_buf = false", "ibv_reg_mr"),
        ('files."/etc/nccl.conf" = "NCCL_DMABUF_ENABLE=0"', "ibv_reg_mr"),
    ],
)
def test_gpu_memory_is_registered_on_each_rail(live, lines, call):
    report, calls = live(lines, "--live", "--nnodes", "2", "--only", "live.rdma-write")
    assert status(report, "live.rdma-write") == "unknown"  # the stand-in offers no queue pair here
    passive_tries = 8 * (call == "ibv_reg_dmabuf_mr")
    assert calls[call] - passive_tries == (24 if call == "ibv_reg_mr" else 8)
    assert calls["ibv_dereg_mr"] == 24
    assert_nothing_leaked(calls)


@pytest.mark.parametrize("lines", ["", "gpus.dma_buf = false"])
def test_a_write_into_gpu_memory_is_compared(live, lines):
    arguments = (lines, "--live", "--nnodes", "2", "--only", "live.rdma-write")
    report, calls = live(*arguments, queue_pairs="sound")
    assert (status(report, "live.rdma-write"), calls["ibv_post_send"]) == ("passed", 16)
    assert_nothing_leaked(calls)
    report, _ = live(*arguments, queue_pairs="corrupt-gpu")
    assert finding(report, "live.rdma-write")["evidence"][0] == "mlx5_0:1, GPU memory: the data arrived damaged"


def test_a_partition_key_that_no_port_has_is_the_jobs_mistake(live):
    conf = 'files."/etc/nccl.conf" = "NCCL_IB_PKEY=0x8001"'
    report, calls = live(conf, "--live", "--nnodes", "2", "--only", "live.rdma-write", queue_pairs="sound")
    found = finding(report, "live.rdma-write")
    assert (found["owner"], "NCCL_IB_PKEY=0x8001" in found["message"]) == ("job", True)
    assert_nothing_leaked(calls)


def test_a_port_that_cannot_register_is_named(live):
    report, _ = live("hca.mlx5_4.calls.ibv_reg_mr = 14", "--live", "--nnodes", "2", "--only", "rdma")
    assert alarms(report) == {"live.rdma-write": "fail"}
    assert "mlx5_4" in finding(report, "live.rdma-write")["message"]
