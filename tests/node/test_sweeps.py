"""Whichever driver call or file breaks, the report comes in time, and passes nothing that it could not see."""

import json
import re
import sys

import pytest

from support import BINARY, BUILD, ROOT, alarms, status

TORCH = 'base = "h200"\nvenv = { torch = "2.11.0", cuda = "13.0", requires_nccl = "2.28.9" }'
FAKE_NCCL = BUILD / "tests/fake_nccl/libnccl.so.2"
NOT_SYMBOLS = {"verbs ibv_post_send", "verbs ibv_poll_cq"}
# What each call or file is the only source for.
RESTS_ON = {
    "nvml nvmlDeviceGetRemappedRows": "gpu.remap-failed",
    "nvml nvmlDeviceGetTotalEccErrors": "gpu.uncorrected-errors",
    "nvml nvmlDeviceGetCurrentClocksThrottleReasons": "gpu.slowed-down",
    "nvml nvmlDeviceGetMemoryInfo_v2": "gpu.in-use",
    "nvml nvmlDeviceGetComputeMode": "gpu.cannot-be-opened",
    "nvml nvmlDeviceGetPersistenceMode": "gpu.no-persistence",
    "nvml nvmlDeviceGetFieldValues": "topology.nvlink-errors",
    "nvml nvmlDeviceGetP2PStatus": "topology.unequal-paths",
    "cuda cuDeviceGetAttribute": "rdma.no-gpudirect",
    "state": "rdma.port-down",
    "link_layer": "rdma.mixed-link-layers",
    "rate": "rdma.slow-port",
    "device": "gpu.wrong-model",
    "current_link_width": "topology.pcie-link-degraded",
    "current_link_speed": "topology.pcie-link-degraded",
    "config": "topology.acs",
    "type": "topology.iommu",
    "fw_ver": "rdma.unequal-firmware",
    "memory.max": "limits.memory",
    "pids.max": "limits.processes",
    "cpu.max": "limits.cpus",
    "libnccl.so.2": "nccl.missing-symbols",
    "cuda cuMemCreate": "live.nvls-bind",
    "cuda cuMulticastBindMem": "live.nvls-bind",
    "cuda cuMemcpyDtoH_v2": "live.nccl-all-reduce",
    "cuda cuDevicePrimaryCtxRetain": "live.nccl-all-reduce",
    "verbs ibv_reg_mr": "live.rdma-write",
    "verbs ibv_modify_qp": "live.rdma-write",
    "verbs ibv_post_send": "live.rdma-write",
    "verbs ibv_poll_cq": "live.rdma-write",
}
# The kernel has no such file where there is no cap.
MAY_BE_ABSENT = ("memory.max", "pids.max", "cpu.max")
# Without these the job itself has no name, capability, adapter or library, and that is worth an alarm.
ESSENTIAL_FILES = re.compile(
    r"hosts|(host|resolv|nsswitch)\.conf|uid_map|ibdev|lib(cuda|ibverbs|mlx5|nccl|nvidia-ml)\.so.*"
)
# Without these it cannot run.
ESSENTIAL_CALLS = re.compile(r"init|load|GetCount|GetHandleByIndex|ibv_(open|query)_(device|port)")
# NCCL stops if one of these fails.
FATAL_TO_NCCL = re.compile(r"GetCudaComputeCapability|GetP2PStatus|GetHandleByPciBusId")


def sweep(node, what, options=("--profile", "dgx-h200"), case=TORCH, more_than=100):
    done = node(case).run(sys.executable, ROOT / "tests/node/sweep.py", BINARY, what, *options, check=True)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(rows) > more_than
    assert [(subject, fault) for subject, fault, overrun, report in rows if overrun > 2 or not report] == []
    passed = [(s, fault) for s, fault, _, report in rows if s in RESTS_ON and status(report, RESTS_ON[s]) == "passed"]
    assert [(s, fault) for s, fault in passed if not (fault == "absent" and s in MAY_BE_ABSENT)] == []
    return rows


def test_every_driver_call_with_every_fault(node):
    wrong = []
    for call, fault, _, report in sweep(node, "calls"):
        expected = {"hang": {"probe.driver-hung": "fail"}, "crash": {"probe.driver-crashed": "fail"}}.get(fault, {})
        if fault == "error" and FATAL_TO_NCCL.search(call):
            expected = {"gpu.lost": "fail"}
        if fault == "not supported" and FATAL_TO_NCCL.search(call):
            expected = {"gpu.query-refused": "fail"}
        found = {check: level for check, level in alarms(report).items() if check != "probe.unfinished"}
        if found != expected and (expected or not ESSENTIAL_CALLS.search(call)):
            wrong.append((call, fault, found))
    assert wrong == []


def test_every_file_absent_empty_unreadable_and_garbled(node):
    found = [(name, fault, alarms(report)) for name, fault, _, report in sweep(node, "files")]
    assert {"libnccl.so.2", "ld.so.cache", "route", "cgroup", "vendor"} <= {name for name, _, _ in found}
    assert [row for row in found if row[2] and not ESSENTIAL_FILES.fullmatch(row[0])] == []
    assert [row for row in found if any(check.startswith("probe.") for check in row[2])] == []


@pytest.fixture
def options(tmp_path):
    (tmp_path / "small.toml").write_text('extends = "h200"\n[gpu]\nall_reduce_mib = 2\nbusbw_floor = 0\n')
    return "--live", "--profile", tmp_path / "small.toml"


def live_case(folder=FAKE_NCCL.parent):
    return f'base = "h200"\nenv.LD_LIBRARY_PATH = "{folder}"\nenv.SIMNODE_QUEUE_PAIRS = "sound"'


def test_every_live_call_with_every_fault(node, options):
    case = live_case()
    rows = sweep(node, "calls", options, case, more_than=60)
    for call, fault, _, report in rows:
        assert all(check.startswith("live.") for check in alarms(report)), (call, fault)
        assert alarms(report) or fault not in ("hang", "crash"), (call, fault)
    for call in sorted({row[0] for row in rows} - NOT_SYMBOLS):
        library, symbol = call.split()
        report = node(f'{case}\n{library}.missing = ["{symbol}"]').report("--nnodes", "2", *options)
        assert alarms(report) == {}, call
        assert call not in RESTS_ON or status(report, RESTS_ON[call]) != "passed", call


@pytest.mark.parametrize(
    "call", ["ncclCommInitAll", "ncclGroupStart", "ncclAllReduce", "ncclGroupEnd", "ncclCommDestroy"]
)
def test_every_nccl_call_with_every_fault(node, options, tmp_path, call):
    def outcome(case):
        report = node(case).report(*options, "--only", "live.nccl-all-reduce", "--timeout", "2")
        return status(report, "live.nccl-all-reduce")

    (tmp_path / FAKE_NCCL.name).write_bytes(FAKE_NCCL.read_bytes().replace(call.encode(), call.upper().encode()))
    outcomes = [outcome(f'{live_case()}\nenv.FAKE_NCCL = "{call} {fault}"') for fault in ("hang", "crash", "error")]
    outcomes.append(outcome(live_case(tmp_path)))
    assert outcomes == [
        "found",
        "found",
        *(["passed", "passed"] if call == "ncclCommDestroy" else ["found", "unknown"]),
    ]


def test_an_old_driver_that_lacks_a_call_raises_no_alarm(node, tmp_path):
    node(f'base = "h200"\nenv.SIMNODE_TRACE = "{tmp_path}/trace"').report("--nnodes", "2")
    calls = {tuple(line.split()) for line in (tmp_path / "trace").read_text().splitlines()}
    for library, call in sorted(call for call in calls if call[1] not in ("init", "load")):
        report = node(f'base = "h200"\n{library}.missing = ["{call}"]').report("--nnodes", "2")
        assert alarms(report) == {}, call
        assert f"{library} {call}" not in RESTS_ON or status(report, RESTS_ON[f"{library} {call}"]) != "passed"


def test_links_are_asked_about_singly_only_where_one_is_down_or_the_fields_fail(node, tmp_path):
    def run(lines):
        trace = tmp_path / "trace"
        trace.unlink(missing_ok=True)
        report = node(f'base = "h200"\nenv.SIMNODE_TRACE = "{trace}"\n{lines}').report()
        return status(report, "topology.nvlink-down"), trace.read_text().count("nvmlDeviceGetNvLinkState")

    down = "gpu.2.nvlinks_down = [5]"
    assert run("") == ("passed", 0)
    assert run(down) == ("found", 18)
    assert run(f"{down}\nnvml.calls.nvmlDeviceGetFieldValues = 999") == ("found", 8 * 18)
    assert run(f"{down}\nnvml.calls.nvmlDeviceGetNvLinkState = 999") == ("unknown", 1)


def test_the_driver_is_asked_nothing_twice_and_only_if_a_selected_check_needs_it(node, tmp_path):
    traced = node(f'base = "h200"\nenv.SIMNODE_TRACE = "{tmp_path}/trace"')
    traced.report("--only", "socket")
    assert not re.search("nvml|cuda", (tmp_path / "trace").read_text())
    (tmp_path / "trace").unlink()
    traced.report("--only", "gpu")
    calls = (tmp_path / "trace").read_text().split()
    assert ("verbs" in calls, calls.count("init"), calls.count("nvmlDeviceGetRemappedRows")) == (False, 2, 8)
