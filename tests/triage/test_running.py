"""`triage --running` against the RAS of the real libnccl, on the simulated node."""

import json
import os
import platform
import shutil

import pytest

from support import ROOT, run
from support.nvidia import real_nccl

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="real-nccl redirects calls with x86-64 code")

TEXT_ONLY, NEWEST = "2.24.3", "2.32.7"
ADDRESS = "10.0.0.11"
FOREVER = 3_600_000
# The world and two pairs, each with one all-reduce, make four steps. The next is an all-reduce on the world.
START = """
cd {folder}
NCCL_RUNTIME_CONNECT=0 LATE_AFTER=4 {pace} LD_PRELOAD=$PWD/pace.so real-nccl --lib $PWD/libnccl.so --ranks 4 \
    --communicators 2 --split 2 --all-reduce=1024 --then training >job.log 2>&1 &
harness=$!
until grep -q 'after all-reduce 2' job.log; do kill -0 $harness || exit 9; sleep 0.1; done
sleep 0.5
pid_of() {{ sed -n "s/real-nccl: rank $1 is process //p" job.log; }}
ask() {{ "$0" triage --running --output json=$1.json "${{@:2}}" >$1.txt 2>&1; echo $? >$1.status; }}
"""


def pytest_generate_tests(metafunc):
    if "library" in metafunc.fixturenames:
        metafunc.parametrize("library", [TEXT_ONLY, NEWEST] if metafunc.config.getoption("full") else [None])


class Job:
    def __init__(self, node, folder, library, pace, script):
        self.folder = folder
        shutil.copy(real_nccl(library), folder / "libnccl.so")
        source = ROOT / "tests/triage/pace_ranks.c"
        run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", folder / "pace.so", source, check=True)
        done = node().shell(START.format(folder=folder, pace=pace) + script)
        (folder / "libnccl.so").unlink()
        self.log = (folder / "job.log").read_text()
        assert done.returncode == 0, done.stderr + self.log[-2000:]

    def pid_of(self, rank):
        return int(self.log.split(f"real-nccl: rank {rank} is process ")[1].split()[0])

    def text(self, name):
        return (self.folder / f"{name}.txt").read_text()

    def status(self, name):
        return int((self.folder / f"{name}.status").read_text())

    def report(self, name, status):
        assert self.status(name) == status, self.text(name)
        return json.loads((self.folder / f"{name}.json").read_text())

    def assert_names(self, name, signature, rank):
        report = self.report(name, 1)
        cause = report["cause"]
        found = (cause["signature"], cause["rank"], cause["host"], cause["pid"])
        assert found == (signature, rank, ADDRESS, self.pid_of(rank)), self.text(name)
        assert (report["running"]["state"], report["silent"]) == ("stuck", [rank])
        assert report["waiting"] == [other for other in range(4) if other != rank]


def test_a_lagging_a_stopped_and_a_killed_rank_are_named(node, tmp_path, library):
    script = """
        ask lagging --timeout 6
        kill -STOP $harness $(pid_of 1); ask stopped --timeout 18
        kill -KILL $(pid_of 1); ask killed --timeout 12
        kill -STOP $(pid_of 0) $(pid_of 2) $(pid_of 3); ask frozen --timeout 1
    """
    job = Job(node, tmp_path, library, f"LATE_RANK=2 LATE_MILLISECONDS={FOREVER}", script)
    job.assert_names("lagging", "rank-lagging", 2)
    job.assert_names("stopped", "rank-stopped", 1)
    job.assert_names("killed", "rank-dead", 1)
    assert job.report("frozen", 1)["cause"]["signature"] == "rank-stopped"
    assert job.text("lagging").startswith(f"STUCK  rank-lagging (app)  rank 2  on {ADDRESS}  process {job.pid_of(2)}\n")


def test_a_live_rank_that_aborted_its_communicator_is_named(node, tmp_path, library):
    """No rank has begun another collective, so their counts agree."""
    os.mkfifo(tmp_path / "address")
    script = r"""
        sed -n 's/.* comm \(0x[0-9a-f]*\) rank 2 nranks 4 .*Init COMPLETE/\1/p' job.log | head -n 1 >address
        for _ in 1 2 3 4 5; do ask left --timeout 6; [ $(cat left.status) = 0 ] || break; done
    """
    job = Job(node, tmp_path, library, f"LATE_RANK=2 LATE_MILLISECONDS={FOREVER} ABORT_FROM=address", script)
    report = job.report("left", 1)
    assert (report["cause"]["signature"], report["cause"]["rank"]) == ("rank-left", 2), job.text("left")
    assert report["running"]["state"] == "stuck"


def test_a_sound_job_is_not_stuck_and_its_communicators_are_counted(node, tmp_path, library):
    job = Job(node, tmp_path, library, "LATE_MILLISECONDS=700", "ask sound --timeout 9")
    report = job.report("sound", 0)
    assert (report["cause"], report["communicators"], report["running"]["ranks"]) == (None, 3, 4)
    assert report["running"]["state"] == ("in-step" if library == TEXT_ONLY else "moving")
    assert "128 multicast slots" in " ".join(report["notes"])


def test_a_slow_rank_is_told_from_a_stuck_one(node, tmp_path, library):
    job = Job(node, tmp_path, library, "LATE_RANK=3 LATE_MILLISECONDS=2000", "ask slow --timeout 15")
    running = job.report("slow", 0)["running"]
    assert (running["state"], running["lagging"]) == ("slow", [3]), job.text("slow")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [([], "no job answers at localhost:28028"), (["[::1]:9"], "no job answers at [::1]:9"), (["a:b"], "HOST:PORT")],
)
def test_without_a_job_it_says_so(node, arguments, reason):
    done = node().preflight("triage", "--running", *arguments)
    assert (done.returncode, done.stdout, reason in done.stderr) == (2, "", True), done.stderr
