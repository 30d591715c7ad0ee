"""The command itself: logs in every form that people have them, bad input, and what reaches the terminal."""

import gzip
import json
import os
import pty
import resource
import subprocess
import time
import tomllib

import pytest

from support import BINARY, ROOT, preflight, report_of

CASES = ROOT / "tests/triage/cases"
LOGS = sorted((CASES / "oom-behind-timeouts").glob("*.log"))
WAITING = [0, 1, 2, 3, 4, 5, 7]
OUT_OF_MEMORY = b"[rank6]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 5.25 GiB.\n"


def triage(*paths, **options):
    return report_of(preflight("triage", "--format", "json", *paths, **options))


def assert_rank_6_ran_out(report):
    cause = report["cause"]
    assert (cause["signature"], cause["rank"], cause["host"]) == ("gpu-memory", 6, "dogwood2")
    assert (report["waiting"], report["silent"], report["transport"]) == (WAITING, [], "ib")


ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "colour": lambda text: "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()).encode(),
    "progress bars": lambda text: "".join(f"\r 4%|█ |\r 5%|█ | [00:01]{line}\n" for line in text.splitlines()).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian, no mark": lambda text: text.encode("utf-16-be"),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "invalid utf-8": lambda text: text.encode().replace(b"Tried", b"\xff\xc3\x00Tried"),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in two members": lambda text: gzip.compress(text[:700].encode()) + gzip.compress(text[700:].encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(encoding, tmp_path):
    for log in LOGS:
        (tmp_path / log.name).write_bytes(ENCODINGS[encoding](log.read_text()))
    report = triage(tmp_path)
    assert_rank_6_ran_out(report)
    assert (report["cause"]["file"], report["cause"]["line"]) == (str(tmp_path / "rank6.log"), 11)


PREFIXES = {
    "srun": "{rank:2}: ",
    "srun and torchrun --tee": "{node}: [default{local}]:",
    "Open MPI 4": "[1,{rank}]<stderr>:",
    "Open MPI 5": "[prterun-login-77@1,{rank}]<stdout>: ",
    "MPICH": "[{rank}] ",
    "Ray": "\x1b[36m(RayTrainWorker pid=90{rank}, ip=10.0.0.{node})\x1b[0m ",
    "kubectl": "[pod/job-{rank}/main] 2026-05-19T03:22:17.000000001Z ",
    "Compose": "worker-{rank}  | ",
}


@pytest.mark.parametrize("launcher", PREFIXES)
def test_a_prefix_alone_tells_interleaved_ranks_apart(launcher):
    lines = []
    for rank, log in enumerate(LOGS):
        prefix = PREFIXES[launcher].format(rank=rank, node=rank // 4, local=rank % 4)
        text = log.read_text().replace(f"[rank{rank}]: ", "").replace(f"[rank{rank}]:", "")
        lines += [(number, prefix + line) for number, line in enumerate(text.splitlines())]
    assert_rank_6_ran_out(triage("-", input="\n".join(line for _, line in sorted(lines))))


def test_a_folder_is_read_without_its_scripts_checkpoints_pipes_and_loops(tmp_path):
    (tmp_path / "attempt").mkdir()
    (tmp_path / "attempt/out").write_text("step 1\n")
    (tmp_path / "attempt/loop").symlink_to(tmp_path)
    (tmp_path / "train.py").write_text('print("CUDA out of memory")\n')
    (tmp_path / "model.pt").write_bytes(b"\x80\0\0" + OUT_OF_MEMORY)
    os.mkfifo(tmp_path / "pipe")
    report = triage(tmp_path, timeout=10)
    assert report["cause"] is None
    assert "model.pt" in report["notes"][-1] and "train.py" in report["notes"][-1]


def test_a_line_of_100_mb_is_read_to_its_end_in_little_memory():
    limit = 64 << 20
    done = subprocess.run(
        [BINARY, "triage", "--format", "json"],
        input=b"start\n" + b"x" * 100_000_000 + OUT_OF_MEMORY,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    cause = report_of(done)["cause"]
    assert (cause["rank"], cause["line"]) == (6, 2)
    assert "CUDA out of memory" in cause["evidence"][0]["text"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        (gzip.compress(OUT_OF_MEMORY * 99)[:-20], "cut short"),
        (b"\x1f\x8b" + b"junk" * 9, "damaged"),
        (b"\x28\xb5\x2f\xfd" + bytes(20), "compressed"),
    ],
    ids=["missing", "cut", "damaged", "zstd"],
)
def test_an_unreadable_file_is_named(content, reason, tmp_path):
    path = tmp_path / "bad.log"
    if content is not None:
        path.write_bytes(content)
    done = preflight("triage", LOGS[0], path)
    assert (done.returncode, done.stdout) == (2, "")
    assert str(path) in done.stderr and reason in done.stderr


def test_bad_usage(tmp_path):
    for arguments, reason in [([tmp_path], "holds no log"), (["--format", "sh", LOGS[0]], "text or json")]:
        done = preflight("triage", *arguments)
        assert done.returncode == 2 and reason in done.stderr


def test_text_quotes_the_proof_and_keeps_it_text(tmp_path):
    log = tmp_path / "a\x1b[2J.log"
    log.write_bytes(OUT_OF_MEMORY.replace(b"Tried", b"\x1b]0;title\x07\xff"))
    done = preflight("triage", log, "--output", f"json={tmp_path}/report.json")
    assert done.returncode == 1
    assert done.stdout.startswith("FAILED  gpu-memory (app)  rank 6\n")
    assert "a\\x1b[2J.log:1" in done.stdout and "\\x1b]0;title\\x07\\xff" in done.stdout
    assert "\x1b" not in done.stdout
    assert json.loads((tmp_path / "report.json").read_text())["cause"]["rank"] == 6


def test_timeouts_alone_give_the_silent_rank_and_the_next_run():
    text = preflight("triage", CASES / "timeout-one-silent-rank").stdout
    assert "ranks 0-3, 5" in text and "rank 4 on cedar02" in text
    assert "export NCCL_DEBUG_FILE=nccl.%h.%p.log" in text and "export TORCH_NCCL_DUMP_ON_TIMEOUT=1" in text


def test_sockets_get_a_line_in_a_clean_run_and_a_bootstrap_on_ethernet_does_not():
    assert "TCP sockets" in preflight("triage", *(CASES / "clean-socket-fallback").glob("*.log")).stdout
    report = triage(*(CASES / "clean-ib").glob("*.log"))
    assert (report["bootstrap"], report["gpudirect"], report["notes"]) == (["eth0"], True, [])


def test_a_long_run_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, "triage"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs) as job:
        job.stdin.write(b"step 1\n" * 100_000)  # more than a pipe holds, so the reading has begun
        time.sleep(0.6)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"now stdin" in shown


def test_every_finding_that_a_signature_names_exists():
    signatures = tomllib.loads((ROOT / "src/triage/signatures.toml").read_text())["signature"]
    known = {line.split()[0] for line in preflight("list").stdout.splitlines()}
    families = {name.split(".")[0] for name in known}
    named = {signature["finding"] for signature in signatures if "finding" in signature}
    assert {name for name in named if name.split(".")[0] in families} - known == set()
    assert {signature.get("family", "app") for signature in signatures} <= families | {"app", "cluster"}
