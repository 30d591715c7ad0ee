"""Against a real PyTorch: the library that it maps, and its launcher's own reading of a command line."""

import json
import os
import random

import pytest

from support import BINARY, PLAIN_ENV, alarms, assert_agreement, finding, preflight, report_of, run
from support.namespaces import in_namespaces
from support.nvidia import real_nccl
from support.pytorch import ITS_NCCL, newest_torch_bin, pip_install, torch_bin

MAPPED = """
import ctypes, torch
class Found(ctypes.Structure):
    _fields_ = [("file", ctypes.c_char_p), ("rest", ctypes.c_void_p * 3)]
# Where torch's calls lead: a preloaded library comes first, then torch's own dependencies.
scopes = [ctypes.CDLL(None), ctypes.CDLL(torch.__path__[0] + "/lib/libtorch_cuda.so")]
function = next(scope.ncclGetVersion for scope in scopes if hasattr(scope, "ncclGetVersion"))
found, code = Found(), ctypes.c_int()
ctypes.CDLL(None).dladdr(function, ctypes.byref(found))
function(ctypes.byref(code))
import os
assert os.path.realpath(found.file.decode()) in open("/proc/self/maps").read()
print(os.path.realpath(found.file.decode()), f"2.{code.value // 100 % 100}.{code.value % 100}")
print(".".join(map(str, torch.cuda.nccl.version())))
"""
PARSE = """
import json, os, sys
from torch.distributed.run import parse_args
for line, env in json.load(sys.stdin):
    os.environ.update(env)
    parsed = parse_args(line)
    print(json.dumps([int(parsed.nnodes.split(":")[-1]), int(parsed.nproc_per_node)]))
    for name in env:
        del os.environ[name]
"""


def judged(env=None):
    return report_of(preflight("--format", "json", "--only", "nccl", "--program", torch_bin() / "python", env=env))


def assert_same_library(env=None):
    path, version, built_for = run(
        torch_bin() / "python", "-c", MAPPED, env=PLAIN_ENV | (env or {}), check=True
    ).stdout.split()
    report = judged(env)
    nccl = report["plan"]["nccl"]
    assert (os.path.realpath(nccl["path"]), nccl["version"], nccl["built_for"]) == (path, version, built_for)
    return report


@pytest.fixture
def install_nccl():
    torch_bin()
    yield lambda release: pip_install("--no-deps", f"nvidia-nccl-cu13=={release}")
    pip_install("--no-deps", f"nvidia-nccl-cu13=={ITS_NCCL}")


def test_a_stock_environment_is_quiet():
    assert alarms(assert_same_library()) == {}


def test_the_library_path_does_not_beat_the_wheel():
    report = assert_same_library({"LD_LIBRARY_PATH": str(real_nccl("2.26.2").parent)})
    assert report["plan"]["nccl"]["version"] == ITS_NCCL


def test_a_preloaded_library_wins():
    report = assert_same_library({"LD_PRELOAD": str(real_nccl("2.30.7"))})
    assert report["plan"]["nccl"]["version"] == "2.30.7"


def test_an_upgrade_is_seen_and_is_no_fault(install_nccl):
    install_nccl("2.29.7")
    report = assert_same_library()
    assert (report["plan"]["nccl"]["version"], alarms(report)) == ("2.29.7", {})


def test_a_downgrade_that_still_imports_is_a_warning(install_nccl):
    install_nccl("2.28.7")
    assert alarms(assert_same_library()) == {"nccl.older-than-build": "warn"}


def test_a_downgrade_that_breaks_the_import_names_the_symbol(install_nccl):
    install_nccl("2.27.7")
    error = run(torch_bin() / "python", "-c", "import torch").stderr
    report = judged()
    assert alarms(report) == {"nccl.missing-symbols": "fail"}
    assert error.split("undefined symbol: ")[1].strip() in finding(report, "nccl.missing-symbols")["message"]


def random_torchrun_line(rng, newer_options):
    def spelt(name, value):
        name = rng.choice([name, name.replace("-", "_"), name[:7] if name.startswith("nproc-") else name])
        return rng.choice([[f"--{name}", value], [f"--{name}={value}"]])

    pieces = [
        spelt("nnodes", rng.choice(["1", "2", "16", "2:4"])),
        spelt("nproc-per-node", rng.choice(["1", "4", "8"])),
        spelt("nproc-per-node", "2"),
        spelt("master-port", "1234"),
        spelt("rdzv-id", "7"),
        spelt("log-dir", "nnodes"),
        *(["--standalone"], ["--standal"], ["-m"], ["-r", "3"], ["-t3"], ["--no-python"], ["--max_restarts", "3"]),
        *(spelt(name, value) for name, value in newer_options.items()),
    ]
    line = [word for piece in rng.sample(pieces, rng.randint(0, 6)) for word in piece]
    env = {name: rng.choice(["3", "5"]) for name in ("PET_NNODES", "PET_NPROC_PER_NODE") if rng.random() < 0.3}
    return [*line, "train.py", *rng.choice([[], ["--nnodes", "9", "--nproc_per_node=9"]])], env


NEWER_OPTIONS = {"shutdown-timeout": "5", "exit-barrier-timeout": "9", "log-line-prefix-template": "x"}


@pytest.mark.parametrize(
    ("release_bin", "newer_options"), [(torch_bin, {}), (newest_torch_bin, NEWER_OPTIONS)], ids=["pinned", "newest"]
)
def test_our_reading_of_a_torchrun_line_is_its_own(release_bin, newer_options):
    rng = random.Random(1)
    cases = [random_torchrun_line(rng, newer_options) for _ in range(300)]
    answers = run(release_bin() / "python", "-c", PARSE, input=json.dumps(cases), check=True).stdout.splitlines()
    results = []
    for (line, env), answer in zip(cases, answers, strict=True):
        launcher = rng.choice([["torchrun"], ["python3", "-u", "-m", "torch.distributed.run"]])
        plan = report_of(preflight("--format=json", "--only=job", "--dry-run", "--", *launcher, *line, env=env))["plan"]
        results.append(([plan["nodes"], plan["local_ranks"]], json.loads(answer), f"{line} {env}"))
    assert_agreement(results)


def test_the_real_torchrun_starts_under_the_wrapper_with_the_advice(tmp_path):
    torchrun = [torch_bin() / "torchrun", "--nproc-per-node", "2", tmp_path / "train.py"]

    def launch():
        run("ip", "link", "set", "lo", "up", check=True)
        env = PLAIN_ENV | {"NCCL_SOCKET_IFNAME": "absent0"}
        return [run(BINARY, "--only", "socket,nccl", *apply, "--", *torchrun, env=env) for apply in ([], ["--apply"])]

    (tmp_path / "train.py").write_text("import os\nos.write(1, f\"{os.getenv('NCCL_SOCKET_IFNAME')} \".encode())\n")
    refused, cured = in_namespaces(launch)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert (cured.returncode, cured.stdout) == (0, "None None "), cured.stderr
