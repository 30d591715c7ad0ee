"""Real logs whose cause is known, also as launchers and people leave them. `--pin` records the new ones."""

import json
import pickle
import random
import re

import pytest
from triage.situations import RealLog, nccl_logs, record, recorded, torch_dumps, torch_logs

from support import preflight, report_of
from support.nvidia import cuda_home, real_nccl
from support.pytorch import newest_torch_bin, torch_bin

LEAST_RATE = 0.95
WRITER = re.compile(r"\[rank\d+\]|[\w-]+:\d+(?=:\d+ \[\d+\] )")


def writer_of(line):
    return found[0] if (found := WRITER.search(line)) else None


def interleaved(lines, _log, dice):
    """Ranks overtake each other. Each keeps its own order, and none passes a line of the launcher's."""
    result, queues = [], {}
    for line in [*lines, None]:
        if line is not None and (not line or writer_of(line)):
            queues.setdefault(writer_of(line), []).append(line)
            continue
        while queues:
            writer = dice.choice(list(queues))
            result.append(queues[writer].pop(0))
            if not queues[writer]:
                del queues[writer]
        result.append(line)
    return result[:-1]


def place_of_proof(lines, log):
    return next(number for number, line in enumerate(lines) if re.search(log.proof, line))


def without_its_start(lines, log, dice):
    return lines[dice.randint(0, place_of_proof(lines, log) if log.causes else len(lines) // 2) :]


def without_its_end(lines, log, dice):
    """A sound job's log that is cut within its start would look like a hang."""
    if not log.causes:
        return lines[:-1]
    end = dice.randint(place_of_proof(lines, log) + 1, len(lines))
    return lines[:end] + [line[: len(line) // 2] for line in lines[end : end + 1]]


def prefixed(lines, _log, dice):
    def in_json(line):
        return json.dumps({"log": f"{line}\n", "stream": "stdout"}, separators=(",", ":"))

    wrap = dice.choice(["[pod/job-0/main] {}".format, "worker-0  | {}".format, "node7: {}".format, in_json])
    return [wrap(line) for line in lines]


def without_info(lines, _log, _dice):
    return [line for line in lines if " NCCL INFO " not in line] or ["the job printed nothing else"]


def unchanged(lines, _log, _dice):
    return lines


CHANGES = [unchanged, interleaved, without_its_start, without_its_end, prefixed, without_info]


def miss(log, change):
    lines = change(log.text.splitlines(), log, random.Random(log.name))
    cause = report_of(preflight("triage", "--format", "json", "-", input="\n".join(lines)))["cause"] or {}
    if log.causes:
        named = {cause.get("family"), cause.get("signature")} & set(log.causes)
        # What was cut off may have been the only word on the rank.
        ranks = [log.rank, None] if change in (without_its_start, without_its_end) else [log.rank]
        right = named and (log.rank is None or cause["rank"] in ranks)
    else:
        right = not cause
    return None if right else f"{log.name}, {change.__name__}: {cause.get('signature')} of rank {cause.get('rank')}"


def assert_named(logs):
    assert any(log.causes for log in logs)
    misses = [found for log in logs for change in CHANGES if (found := miss(log, change))]
    tried = len(logs) * len(CHANGES)
    print(f"{tried - len(misses)} of {tried} are right, from {len(logs)} logs", *misses, sep="\n")
    assert len(misses) <= (1 - LEAST_RATE) * tried
    assert [log.name for log in logs if not log.causes and any(miss(log, change) for change in CHANGES)] == []


def assert_read_rightly(dumps, folder):
    """On the simulated node every call completes, so the last is made to look as a hang would leave it."""

    def cause():
        for rank, dump in enumerate(dumps):
            (folder / f"trace_{rank}").write_bytes(pickle.dumps(dump))
        return report_of(preflight("triage", "--format", "json", *folder.glob("trace_*")))["cause"]

    assert cause() is None
    dumps[0]["entries"][-1] |= {"state": "scheduled", "retired": False}
    assert dumps[1]["entries"].pop()["profiling_name"].endswith("all_reduce")
    found = cause()
    assert (found["signature"], found["rank"]) == ("collective-not-entered", 1)
    if "frames" in dumps[0]["entries"][-1]:  # PyTorch 2.16 records none by default
        assert found["program"]["file"].endswith("train.py")


@pytest.mark.parametrize("source", ["nccl", "torch", "slurm"])
def test_recorded_logs(source):
    assert_named([RealLog(**fields) for fields in recorded(source)])


@pytest.mark.parametrize("torch", ["2.11", "2.16"])
def test_recorded_dumps(torch, tmp_path):
    assert_read_rightly(recorded(f"dumps-{torch}"), tmp_path)


@pytest.fixture
def keep(request):
    return record if request.config.getoption("pin") else lambda _name, _data: None


def test_nccl_anew(keep, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(cuda_home()))
    libraries = map(real_nccl, [None, "2.32.7", "2.24.3"])
    logs = [log for seed, library in enumerate(libraries, 1) for log in nccl_logs(library, tmp_path, seed, 12)]
    keep("nccl", logs)
    assert_named(logs)


def test_torch_anew(keep, tmp_path):
    logs = list(torch_logs(tmp_path))
    keep("torch", logs)
    assert_named(logs)


@pytest.mark.parametrize(("torch", "programs"), [("2.11", torch_bin), ("2.16", newest_torch_bin)])
def test_dumps_anew(torch, programs, keep, tmp_path):
    dumps = torch_dumps(tmp_path, programs())
    keep(f"dumps-{torch}", dumps)
    assert_read_rightly(dumps, tmp_path)
