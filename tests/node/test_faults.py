"""Whatever breaks, the run ends in time with a valid report, and leaves nothing behind."""

import json
import re
import sys

import pytest

from support import BINARY, ROOT, alarms, status

TORCH = 'base = "h200"\nvenv = { torch = "2.11.0", cuda = "13.0", requires_nccl = "2.28.9" }'
# What each call or file is the only source for.
RESTS_ON = {
    "nvml nvmlDeviceGetRemappedRows": "gpu.remap-failed",
    "nvml nvmlDeviceGetTotalEccErrors": "gpu.uncorrected-errors",
    "nvml nvmlDeviceGetCurrentClocksThrottleReasons": "gpu.slowed-down",
    "nvml nvmlDeviceGetMemoryInfo_v2": "gpu.in-use",
    "nvml nvmlDeviceGetComputeMode": "gpu.cannot-be-opened",
    "nvml nvmlDeviceGetPersistenceMode": "gpu.no-persistence",
    "nvml nvmlDeviceGetNvLinkState": "topology.nvlink-down",
    "nvml nvmlDeviceGetFieldValues": "topology.nvlink-errors",
    "nvml nvmlDeviceGetP2PStatus": "topology.unequal-paths",
    "cuda cuDeviceGetAttribute": "rdma.no-gpudirect",
    "state": "rdma.port-down",
    "link_layer": "rdma.mixed-link-layers",
    "rate": "rdma.slow-port",
    "device": "gpu.wrong-model",
    "current_link_width": "topology.pcie-link-degraded",
    "config": "topology.acs",
}
# Without these the job itself cannot run.
ESSENTIAL = re.compile(r"init|load|GetCount|GetHandleByIndex|ibv_(open|query)_(device|port)")


def sweep(node, what):
    done = node(TORCH).run(sys.executable, ROOT / "tests/node/sweep.py", BINARY, what, check=True)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(rows) > 100
    assert [(subject, fault) for subject, fault, overrun, report in rows if overrun > 2 or not report] == []
    assert [
        (s, fault) for s, fault, _, report in rows if s in RESTS_ON and status(report, RESTS_ON[s]) == "passed"
    ] == []
    return rows


def test_every_driver_call_with_every_fault(node):
    wrong = []
    for call, fault, _, report in sweep(node, "calls"):
        expected = {"hang": {"probe.driver-hung": "fail"}, "crash": {"probe.driver-crashed": "fail"}}.get(fault, {})
        found = {check: level for check, level in alarms(report).items() if check != "probe.unfinished"}
        if found != expected and (expected or not ESSENTIAL.search(call)):
            wrong.append((call, fault, found))
    assert wrong == []


def test_every_file_absent_empty_unreadable_and_garbled(node):
    # Without these the job itself has no name or no adapter, and that is worth an alarm.
    rows = [
        row
        for row in sweep(node, "files")
        if row[0] not in ("hosts", "host.conf", "resolv.conf", "nsswitch.conf", "ibdev")
    ]
    assert [(name, fault, alarms(report)) for name, fault, _, report in rows if alarms(report)] == []


def test_an_old_driver_that_lacks_a_call_raises_no_alarm(node, tmp_path):
    node(f'base = "h200"\nenv.SIMNODE_TRACE = "{tmp_path}/trace"').report("--nnodes", "2")
    calls = {tuple(line.split()) for line in (tmp_path / "trace").read_text().splitlines()}
    for library, call in sorted(call for call in calls if call[1] not in ("init", "load")):
        report = node(f'base = "h200"\n{library}.missing = ["{call}"]').report("--nnodes", "2")
        assert alarms(report) == {}, call
        assert f"{library} {call}" not in RESTS_ON or status(report, RESTS_ON[f"{library} {call}"]) != "passed"


def test_the_driver_is_asked_nothing_twice_and_only_if_a_selected_check_needs_it(node, tmp_path):
    traced = node(f'base = "h200"\nenv.SIMNODE_TRACE = "{tmp_path}/trace"')
    traced.report("--only", "socket")
    assert not re.search("nvml|cuda", (tmp_path / "trace").read_text())
    (tmp_path / "trace").unlink()
    traced.report("--only", "gpu")
    calls = (tmp_path / "trace").read_text().split()
    assert ("verbs" in calls, calls.count("init"), calls.count("nvmlDeviceGetRemappedRows")) == (False, 2, 8)


@pytest.mark.parametrize("signal", ["TERM", "INT", "KILL"])
def test_a_signal_leaves_no_child_and_no_file(node, signal):
    script = f"""mkdir /out; env --default-signal "$0" --output json=/out/report & sleep 0.5; kill -{signal} $!; wait $!
    echo $?; sleep 0.3; ls -A /out; grep -l ncclpreflight /proc/.kernel/[0-9]*/comm"""
    done = node('base = "h200"\nnvml.init = "hang"\ncuda.init = "hang"').shell(script)
    assert done.stdout == {"TERM": "143\n", "INT": "130\n", "KILL": "137\n"}[signal]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('{ sleep 0.2; "$0" --verbose; echo $? >/status; } | true; cat /status', "0"),
        (
            'mkdir /full; mount -t tmpfs -o size=4k none /full; echo old >/full/r; "$0" --quiet --output json=/full/r; echo $? $(cat /full/r) $(ls -A /full)',
            "2 old r",
        ),
        ('mount -o remount,ro,bind /; "$0" --quiet --nnodes 2; echo $?', "0"),
        ('umount -l /proc; mount -t tmpfs none /proc; "$0" --quiet --nnodes 2; echo $?', "0"),
        ('env -i "$0" --quiet --nnodes 2; echo $?', "0"),
        ('"$0" <&- >&- 2>&- --quiet -- true; echo $?', "0"),
        (
            '"$0" install /opt/bin >/dev/null; setpriv --reuid=65534 --clear-groups /opt/bin/ncclpreflight --quiet --nnodes 1; echo $?',
            "0",
        ),
        (
            'mkdir /out; for i in $(seq 64); do "$0" --quiet --output brief=/out/r & done; wait; cut -c1-2 /out/r | head -1; ls -A /out',
            "GO\nr",
        ),
    ],
    ids=[
        "closed-pipe",
        "full-disk",
        "read-only-root",
        "no-proc",
        "no-environment",
        "no-descriptors",
        "unprivileged",
        "64-copies",
    ],
)
def test_hard_places(node, script, expected):
    done = node().shell(script)
    assert done.stdout.strip() == expected, done.stderr


def test_the_command_inherits_the_callers_state_and_none_of_ours(node):
    state = "grep -E '^Sig(Blk|Ign|Pnd)' /proc/self/status; WRAPPER ls /proc/self/fd/"
    odd = "env --ignore-signal=CHLD,USR1 --block-signal=TERM"
    script = f"exec 7</dev/null; {odd} WRAPPER {state}"
    wrapped = node().shell(script.replace("WRAPPER", '"$0" --output json=/report --')).stdout
    assert wrapped == node().shell(script.replace("WRAPPER", "")).stdout
    assert "\n7\n" in wrapped
