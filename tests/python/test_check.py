"""ncclpreflight.check() before any process group exists, on the simulated node."""

import sys
from collections.abc import Callable

from support import alarms
from support.module import run_with_module
from support.node import Node

Nodes = Callable[..., Node]
ONE_NODE = 'base = "h200"\nenv = { WORLD_SIZE = "8", LOCAL_WORLD_SIZE = "8" }\n'
AMD_NODE = """base = "cpu"
files."/sys/bus/pci/devices/0000:c1:00.0/vendor" = "0x1002"
files."/sys/bus/pci/devices/0000:c1:00.0/class" = "0x120000"
"""


def test_a_sound_job_gets_its_report_and_no_torch(node: Nodes) -> None:
    program = "print(json.dumps([ncclpreflight.check(), 'torch' in sys.modules]))"
    report, imported_torch = run_with_module(node(ONE_NODE), sys.executable, program)
    assert (report["go"], alarms(report), imported_torch) == (True, {}, False)


def test_an_unsure_is_returned_and_says_what_was_not_seen(node: Nodes) -> None:
    program = "print(json.dumps(ncclpreflight.check()))"
    report = run_with_module(node(AMD_NODE), sys.executable, program)
    assert (report["go"], report["sure"], len(report["not_seen"])) == (True, False, 1)


def test_a_variable_that_the_program_set_raises_with_the_finding(node: Nodes) -> None:
    program = """
import pickle
os.environ["NCCL_SOCKET_IFNAME"] = "absent0"
try:
    ncclpreflight.check()
except ncclpreflight.NoGo as error:
    print(json.dumps([str(pickle.loads(pickle.dumps(error))), error.report, os.environ["NCCL_SOCKET_IFNAME"]]))
"""
    message, report, value = run_with_module(node(ONE_NODE), sys.executable, program)
    assert "FAIL socket.no-interface" in message and "absent0" in message
    assert (report["go"], value) == (False, "absent0")


def test_apply_changes_the_environment_and_the_limits(node: Nodes) -> None:
    program = """
import resource
os.environ.update(NCCL_SOCKET_IFNAME="absent0", NCCL_BUFFSIZE="8M")
ncclpreflight.check(apply=True)
files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
print(json.dumps([os.getenv("NCCL_SOCKET_IFNAME"), os.getenv("NCCL_BUFFSIZE"), files > 256]))
"""
    case = ONE_NODE + "limits.nofile = [256, 4096]\n"
    assert run_with_module(node(case), sys.executable, program) == [None, str(8 << 20), True]


def test_the_library_is_the_mapped_one_and_a_late_library_path_does_not_count(node: Nodes) -> None:
    program = """
import ctypes
os.environ["LD_LIBRARY_PATH"] = "/opt/other"
before = ncclpreflight.check()["plan"]["nccl"]["version"]
ctypes.CDLL("/opt/other/libnccl.so.2")
print(json.dumps([before, ncclpreflight.check()["plan"]["nccl"]["version"]]))
"""
    case = ONE_NODE + 'nccl.other = { path = "/opt/other/libnccl.so.2", version = "2.30.7" }\n'
    assert run_with_module(node(case), sys.executable, program) == ["2.28.9", "2.30.7"]


def test_defaults_for_the_launch_line_neither_hide_the_report_nor_change_anything(node: Nodes) -> None:
    program = """
os.environ.update(NCCLPREFLIGHT_QUIET="1", NCCLPREFLIGHT_CLUSTER="1", NCCLPREFLIGHT_APPLY="1")
os.environ.update(NCCLPREFLIGHT_SKIP="socket", NCCL_SOCKET_IFNAME="absent0")
print(json.dumps([ncclpreflight.check()["verdict"], os.getenv("NCCL_SOCKET_IFNAME")]))
"""
    assert run_with_module(node(ONE_NODE + "hcas.count = 0"), sys.executable, program) == ["pass", "absent0"]


def test_no_report_is_an_error_that_says_why(node: Nodes) -> None:
    program = """
messages = []
for arguments in ({"options": ["--profile", "absent"]}, {"binary": "/absent"}):
    try:
        ncclpreflight.check(**arguments)
    except ncclpreflight.CheckError as error:
        messages.append(str(error))
print(json.dumps(messages))
"""
    bad_option, no_binary = run_with_module(node(ONE_NODE), sys.executable, program)
    assert "unknown profile 'absent'" in bad_option and "/absent did not start" in no_binary


def with_site_file(text: str, program: str) -> str:
    return f"with open('/etc/ncclpreflight.toml', 'w') as file: file.write({text!r})\n{program}"


def test_the_sites_keep_and_skip_hold(node: Nodes) -> None:
    program = """
os.environ.update(NCCL_P2P_DISABLE="1", NCCL_SOCKET_IFNAME="absent0")
ncclpreflight.check(apply=True)
print(json.dumps([os.getenv("NCCL_P2P_DISABLE"), os.getenv("NCCL_SOCKET_IFNAME")]))
"""
    program = with_site_file('keep = ["NCCL_P2P_DISABLE"]\nskip = ["socket"]', program)
    assert run_with_module(node(ONE_NODE), sys.executable, program) == ["1", "absent0"]


def test_where_the_site_only_reports_the_tools_own_trouble_raises_nothing(node: Nodes) -> None:
    program = with_site_file('report-only = true\nprofile = "/absent.toml"', "print(json.dumps(ncclpreflight.check()))")
    report = run_with_module(node(ONE_NODE), sys.executable, program)
    assert (report["go"], report["verdict"]) == (True, "warn")


def test_findings_and_changes_are_printed(node: Nodes) -> None:
    program = """
import io
sys.stderr = io.StringIO()
os.environ.update(NCCL_BUFFSIZE="8M", NCCL_P2P_DISABLE="1")
ncclpreflight.check(apply=True, options=["--keep", "NCCL_P2P_DISABLE"])
print(json.dumps(sys.stderr.getvalue()))
"""
    printed = run_with_module(node(ONE_NODE), sys.executable, program)
    assert f"set NCCL_BUFFSIZE={8 << 20}" in printed and "WARN " in printed
    assert "did not change NCCL_P2P_DISABLE" in printed


def test_one_of_several_ranks_makes_no_job_wide_change_on_what_only_it_has_seen(node: Nodes) -> None:
    program = """
report = ncclpreflight.check(apply=True, options=["--live"])
print(json.dumps([os.getenv("NCCL_NVLS_ENABLE"), report["not_applied"]]))
"""
    value, (why,) = run_with_module(node(ONE_NODE + "multicast.error = 401"), sys.executable, program)
    assert value is None and "other ranks might not make the same change" in why
