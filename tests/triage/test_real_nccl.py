"""Makes the real libnccl fail, which needs no GPU, and triages what it logs."""

import socket
import sys

import pytest

from support import PLAIN_ENV, preflight, report_of, run
from support.nvidia import real_nccl

START = """
import ctypes, os, resource, sys
nccl = ctypes.CDLL(sys.argv[1])
identity = ctypes.create_string_buffer(128)
"""
GET_ID = "nccl.ncclGetUniqueId(identity)\n"
USE_UP_FILES = "resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))\n"


def triage_of(release, script, **variables):
    env = PLAIN_ENV | {"NCCL_DEBUG": "INFO", "NCCL_SOCKET_IFNAME": "lo"} | variables
    log = run(sys.executable, "-c", START + script, real_nccl(release), env=env, check=True).stdout
    return report_of(preflight("triage", "--format", "json", "-", input=log)), log


@pytest.mark.parametrize(
    ("script", "variables", "signature"),
    [
        (GET_ID, {"NCCL_SOCKET_IFNAME": "absent0"}, "no-interface"),
        (GET_ID, {"NCCL_COMM_ID": "no-port"}, "invalid-comm-id"),
        (GET_ID + USE_UP_FILES + GET_ID, {}, "open-files"),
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
