#!/usr/bin/env python3
"""Times `ncclpreflight triage` against grep on composed INFO lines, and measures its memory on ten times as many."""

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

RANKS = 64
GREP = ["grep", "-E", "WARN|Error|Traceback|timeout|Xid"]
MOST_RATIO, MOST_MEMORY_MIB = 3.0, 64
ROUNDS = 5


@dataclass
class Cost:
    wall: float
    cpu: float


def start_up(rank: int, number: int) -> Iterator[str]:
    comm = f"comm 0x55{number:06x}{rank:04x} rank {rank}"
    about = f"ncclCommInitRankConfig {comm} nranks {RANKS} cudaDev {rank % 8} busId 19000 commId 0x{number:016x}"
    yield "Using network IB"
    yield f"{about} - Init START"
    yield f"{comm} nRanks {RANKS} nNodes {RANKS // 8} localRanks 8 localRank {rank % 8} MNNVL 0"
    for channel in range(16):
        yield f"Channel {channel:02}/0 : {rank}[{rank % 8}] -> {(rank + 1) % RANKS}[0] via P2P/CUMEM"
        yield f"Channel {channel:02}/0 : {rank}[{rank % 8}] -> {(rank + 8) % RANKS}[0] [send] via NET/IB/3/GDRDMA"
    yield "Connected all rings"
    yield f"{about} - Init COMPLETE"
    yield f"{comm} nranks {RANKS} cudaDev {rank % 8} busId 19000 - Destroy COMPLETE"


def collectives(rank: int, number: int) -> Iterator[str]:
    for count in range(number * 32, number * 32 + 32):
        yield (
            f"AllReduce: opCount {count:x} sendbuff 0x7f3a5c000000 recvbuff 0x7f3a5c000000 count 6553600 datatype 7 "
            f"op 0 root 0 comm 0x5500000000{rank:02x} [nranks={RANKS}] stream 0x55d0c8a1b2c0"
        )


def write_log(path: Path, size: int, kind: str) -> None:
    messages = start_up if kind == "start-up" else collectives
    with path.open("w") as log:
        number = 0
        while log.tell() < size:
            for rank in range(RANKS):
                prefix = f"{rank:2}: node{rank // 8:02}:{4000 + rank}:{5000 + rank} [{rank % 8}] NCCL INFO "
                log.write("".join(f"{prefix}{message}\n" for message in messages(rank, number)))
            number += 1


def cost_of(command: list[str], status: int) -> Cost:
    """Output goes to a pipe: grep stops early when it writes to /dev/null."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"}, check=False)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status:
        sys.exit(f"{command[0]} exited with {done.returncode}")
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def high_water_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def peak_mib(binary: str, log: Path, copies: int) -> float:
    """Read from /proc as it runs, since a child's ru_maxrss starts at the size of this interpreter."""
    with subprocess.Popen([binary, "triage", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin is not None
        for _ in range(copies):
            with log.open("rb") as source:
                shutil.copyfileobj(source, process.stdin)
        peak_kib = high_water_kib(process.pid)
        process.stdin.close()
        while process.poll() is None:
            with contextlib.suppress(OSError, IndexError):  # it may end at any moment
                peak_kib = high_water_kib(process.pid)
    if process.returncode != 0:
        sys.exit(f"triage exited with {process.returncode}")
    return peak_kib / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--megabytes", type=int, default=300)
    arguments = parser.parse_args()
    met = True
    print("lines        grep s  triage s  wall ratio  CPU ratio   MiB  MiB at 10x")
    for kind in ("start-up", "collectives"):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "info.log"
            write_log(log, arguments.megabytes * 10**6, kind)
            rounds = [
                (cost_of([*GREP, str(log)], 1), cost_of([arguments.binary, "triage", str(log)], 0))
                for _ in range(ROUNDS)
            ]
            grep, ours = (
                Cost(min(c.wall for c in side), min(c.cpu for c in side)) for side in zip(*rounds, strict=True)
            )
            once, tenfold = (peak_mib(arguments.binary, log, copies) for copies in (1, 10))
        print(
            f"{kind:12}{grep.wall:7.2f}{ours.wall:10.2f}{ours.wall / grep.wall:12.2f}{ours.cpu / grep.cpu:11.2f}"
            f"{once:6.1f}{tenfold:12.1f}"
        )
        met = met and ours.wall <= MOST_RATIO * grep.wall and max(once, tenfold) <= MOST_MEMORY_MIB
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
