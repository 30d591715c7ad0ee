"""Makes the real libnccl fail, which needs no GPU, and triages what it logs."""

import socket
import sys

import pytest

from support import PLAIN_ENV, preflight, report_of, run
from support.nvidia import real_nccl

START = """
import ctypes, os, resource, sys, time
nccl = ctypes.CDLL(sys.argv[1])
identity = ctypes.create_string_buffer(128)
"""
GET_ID = "nccl.ncclGetUniqueId(identity)\n"
# The listening socket takes the last descriptor, so NCCL's thread cannot accept, and says so before it ends.
LEAVE_ONE_FILE = "resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))\n"
AWAIT_THREAD = "while os.stat('/proc/self/task').st_nlink > 3: time.sleep(0.01)\n"


def triage_of(release, script, **variables):
    env = PLAIN_ENV | {"NCCL_DEBUG": "INFO", "NCCL_SOCKET_IFNAME": "lo"} | variables
    log = run(sys.executable, "-c", START + script, real_nccl(release), env=env, check=True).stdout
    return report_of(preflight("triage", "--format", "json", "-", input=log)), log


@pytest.mark.parametrize(
    ("script", "variables", "signature"),
    [
        (GET_ID, {"NCCL_SOCKET_IFNAME": "absent0"}, "no-interface"),
        (GET_ID, {"NCCL_COMM_ID": "no-port"}, "invalid-comm-id"),
        (LEAVE_ONE_FILE + GET_ID + AWAIT_THREAD, {}, "open-files"),
    ],
    ids=["interface", "comm-id", "open-files"],
)
def test_a_real_failure_is_named(release, script, variables, signature):
    report, log = triage_of(release, script, **variables)
    cause = report["cause"]
    assert cause is not None, log
    assert (cause["signature"], cause["host"]) == (signature, socket.gethostname().split(".")[0]), log
    assert "NCCL WARN" in log.split("\n")[cause["line"] - 1]


def test_a_real_start_is_clean(release):
    report, log = triage_of(release, GET_ID, NCCL_DEBUG_SUBSYS="ALL")
    assert (report["cause"], report["bootstrap"]) == (None, ["lo"]), log
