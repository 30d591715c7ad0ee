"""The command itself: logs in every form that people have them, bad input, and what reaches the terminal."""

import bz2
import gzip
import io
import json
import lzma
import os
import pty
import resource
import subprocess
import tarfile
import time
import tomllib
import zipfile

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


def zstd_frame(data):
    """One raw block, since Python has no zstd."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "colour": lambda text: "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()).encode(),
    "progress bars": lambda text: "".join(f"\r 4%|█ |\r 5%|█ | [00:01]{line}\n" for line in text.splitlines()).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}\U0001f680".encode("utf-16-be"),
    "truncated under its writer": lambda text: bytes(3000) + text.encode(),
    "bzip2": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode()),
    "lzma": lambda text: lzma.compress(text.encode(), lzma.FORMAT_ALONE),
    "zstd": lambda text: zstd_frame(text.encode()),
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


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "tar.xz", "zip"])
def test_archives(kind, tmp_path):
    members = {f"run/{log.name}": log.read_bytes() for log in LOGS[:6]}
    members |= {"größe/rank6.log": LOGS[6].read_bytes(), "run/rank7.log.gz": gzip.compress(LOGS[7].read_bytes())}
    members |= {"run/train.py": b"print('Too many open files')", "run/.git/ORIG_HEAD": b"Too many open files"}
    path = tmp_path / f"job.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(path, f"w:{kind[4:]}") as archive:
            for name, content in members.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    report = triage(path)
    assert_rank_6_ran_out(report)
    assert report["cause"]["file"] == f"{path}/größe/rank6.log"


WRAPPERS = {
    "none": lambda line: line,
    "Docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr"}, separators=(",", ":")),
    "a logger that writes JSON": lambda line: json.dumps({"level": "info", "message": line}),
    "Python's logging": lambda line: f"INFO:launcher.output:{line}",
    "a logger with fields": lambda line: f"ERROR    | job.runner:pipe:88 - {line}",
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_a_wrapper_and_pages_of_other_output_change_no_answer(case, wrapper, tmp_path):
    """After so many lines, most are only skimmed."""
    if case == "unknown-warn-then-hang" and wrapper in ("Python's logging", "a logger with fields"):
        pytest.skip("only mpirun's label gives its rank, and no label is looked for behind a logger's header")
    logs = sorted((CASES / case).glob("*.log"))
    for log in logs:
        lines = ["loading the data"] * 2100 + log.read_bytes().decode().rstrip("\n").split("\n")
        (tmp_path / log.name).write_text("".join(WRAPPERS[wrapper](line) + "\n" for line in lines))

    def answer(report):
        cause = report["cause"] or {}
        return [cause.get(key) for key in ("signature", "rank", "host")], report["waiting"], report["transport"]

    assert answer(triage(tmp_path)) == answer(triage(*logs))


def test_journalctl_gives_the_host():
    lines = ["Traceback (most recent call last):", '  File "t.py", line 1, in main', "data.ShardMissing: 7"]
    for stamp in ("May 19 03:22:00", "2026-05-19T03:22:00+0200"):
        cause = triage("-", input="".join(f"{stamp} gpu7 train.sh[42]: {line}\n" for line in lines))["cause"]
        assert (cause["signature"], cause["host"], cause["line"]) == ("python-exception", "gpu7", 3)


def test_what_a_case_cannot_state():
    def of(name):
        return triage(ROOT / "tests/triage/samples" / f"{name}.log")

    plugin = preflight("triage", ROOT / "tests/triage/samples/plugin-name-with-space.log")
    assert "AWS Libfabric, GPUDirect RDMA" in plugin.stdout
    assert of("time-limit-after-step-aborted")["cause"]["signature"] == "time-limit"
    assert of("torn-line-second-host")["notes"] == []
    assert "tmux" in of("torchrun-sighup")["cause"]["fix"]
    assert of("ray-import-wrapper")["cause"]["evidence"][0]["text"].startswith("ImportError")
    assert of("old-bootstrap-list")["bootstrap"] == ["ib0"]


@pytest.mark.parametrize(
    ("sample", "wanted", "unwanted"),
    [
        ("gloo-loopback", "GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"),
        ("efa-first-send-fails", "security group", "IOMMU"),
        ("name-never-resolves-then-timeout", "/etc/hosts or DNS", "open its port"),
        ("handled-exception-quoted", "ValueError", "binascii.Error"),
        ("usb-interface-in-topology", "leave the USB interface out of NCCL_SOCKET_IFNAME", "mount /sys"),
        ("busbw-row-split-by-info", "150.1 GB/s at best", "FAILED"),
        ("some-channels-without-gpudirect", "2 of 8 network channels have no GPUDirect RDMA", "FAILED"),
    ],
)
def test_the_words_fit_the_layer_that_failed(sample, wanted, unwanted):
    text = " ".join(preflight("triage", ROOT / f"tests/triage/samples/{sample}.log").stdout.split())
    assert wanted in text and unwanted not in text


def test_a_rendezvous_that_timed_out_does_not_ask_for_nccls_log():
    log = "torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined."
    assert list(triage("-", input=log)["next_run"]) == ["TORCH_CPP_LOG_LEVEL", "LOGLEVEL"]


def test_a_job_of_50000_ranks():
    ranks, culprit = 50_000, 49_995
    start = "n{0}:{1}:1 [{1}] NCCL INFO ncclCommInitRank comm 0x5 rank {2} nranks 50000 commId 0x3 - Init COMPLETE"
    lines = [start.format(rank // 8, rank % 8, rank) for rank in range(ranks)]
    lines.append("n6249:3:1 [3] a.cc:1 NCCL WARN Too many open files")
    waiting = [rank for rank in range(ranks) if rank != culprit]
    lines += [f"[rank{rank}]: Watchdog caught collective operation timeout" for rank in waiting]
    report = triage("-", input="\n".join(lines))
    assert (report["cause"]["rank"], report["cause"]["host"], report["silent"]) == (culprit, "n6249", [])
    assert report["waiting"] == waiting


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


def test_hidden_folders_are_read(tmp_path):
    (tmp_path / ".submitit/7").mkdir(parents=True)
    (tmp_path / ".submitit/7/7_0_log.err").write_bytes(OUT_OF_MEMORY)
    (tmp_path / "main.log").write_text("step 1\n")
    assert triage(tmp_path)["cause"]["rank"] == 6


def test_only_a_checkpoint_ends_at_its_data_pkl(tmp_path):
    for name in ("run.zip", "model.pt"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("run/data.pkl", b"\x80\x02}q\x00.")
            archive.writestr("run/rank6.log", OUT_OF_MEMORY)
    assert triage(tmp_path)["cause"]["file"] == f"{tmp_path}/run.zip/run/rank6.log"


@pytest.mark.parametrize("form", ["text", "json"])
def test_an_earlier_report_in_the_folder_is_no_input(form, tmp_path):
    (tmp_path / "job.log").write_bytes(OUT_OF_MEMORY)
    assert preflight("triage", tmp_path, "--output", f"{form}={tmp_path}/why").returncode == 1
    (tmp_path / "job.log").write_text("step 1\nstep 2\n")
    report = triage(tmp_path)
    assert (report["verdict"], report["read"]) == ("clean", [f"{tmp_path}/job.log"])
    assert report["unread"] == [{"file": f"{tmp_path}/why", "reason": "it is a report of ncclpreflight"}]
    assert f"read {tmp_path}/job.log: 2 lines" in " ".join(preflight("triage", tmp_path).stdout.split())


def test_a_dump_over_the_limit_is_refused_without_being_loaded(tmp_path):
    (tmp_path / "job.log").write_bytes(OUT_OF_MEMORY)
    (tmp_path / "trace_0").write_bytes(b"\x80\x02}X\x09\0\0\0pg_config}s")
    os.truncate(tmp_path / "trace_0", 300 << 20)
    limit = 64 << 20
    report = triage(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert report["cause"]["rank"] == 6
    assert report["unread"] == [{"file": f"{tmp_path}/trace_0", "reason": "a dump may have at most 256 MiB"}]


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
        (b"\x28\xb5\x2f\xfd" + bytes(range(200, 250)), "damaged"),
        (OUT_OF_MEMORY.decode().encode("utf-16-le"), "not text"),
        (b"\xff\xfe\x00\xdc" + OUT_OF_MEMORY, "not valid UTF-16"),
    ],
    ids=["dangling link", "cut", "damaged", "utf-16 without its mark", "bad utf-16"],
)
def test_an_unreadable_file_is_named_and_is_never_clean(content, reason, tmp_path):
    path = tmp_path / "bad.log"
    if content is None:
        path.symlink_to("absent")
    else:
        path.write_bytes(content)
    (tmp_path / "fine.log").write_text("step 1\n")
    for operands in ([tmp_path], [tmp_path / "fine.log", path]):
        done = preflight("triage", *operands)
        assert done.returncode == 2
        assert done.stdout.startswith("UNSURE  no failure in 1 log, but 1 file could not be read\n")
        assert str(path) in done.stderr and reason in done.stderr
    report = triage(path, *LOGS)
    assert_rank_6_ran_out(report)
    assert [(file["file"], reason in file["reason"]) for file in report["unread"]] == [(str(path), True)]


def test_nothing_at_all_is_not_clean(tmp_path):
    (tmp_path / "job.err").touch()
    for done in (preflight("triage", tmp_path), preflight("triage", input=" \n")):
        assert (done.returncode, "it is empty" in done.stderr) == (2, True)
    (tmp_path / "job.out").write_text("step 1\n")
    assert triage(tmp_path)["cause"] is None


def test_bad_usage(tmp_path):
    for arguments, reason in [
        ([tmp_path], "holds no log"),
        ([LOGS[0], tmp_path / "typo"], "No such file"),
        (["--format", "sh", LOGS[0]], "text and json"),
    ]:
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
    files = (ROOT / "src/triage").glob("*.toml")
    signatures = [signature for file in files for signature in tomllib.loads(file.read_text())["signature"]]
    known = {line.split()[0] for line in preflight("list").stdout.splitlines()}
    families = {name.split(".")[0] for name in known}
    named = {signature["finding"] for signature in signatures if "finding" in signature}
    assert {name for name in named if name.split(".")[0] in families} - known == set()
    assert {signature.get("family", "app") for signature in signatures} <= families | {"app", "cluster"}
