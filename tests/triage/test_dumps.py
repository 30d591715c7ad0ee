"""Composed dumps of the flight recorder, in the form that PyTorch gives them for NCCL."""

import json
import os
import pickle

import pytest

from support import preflight, report_of

WORLD = [0, 1, 2, 3]
TORCH_FRAME = {"name": "all_reduce", "filename": "/venv/site-packages/torch/distributed/c10d.py", "line": 3068}


def call(kind="all_reduce", size=(8,), dtype="Float", group="0", state="scheduled", line=40, out=None):
    return {
        "profiling_name": f"nccl:{kind}",
        "process_group": (group, "default_pg" if group == "0" else "tp"),
        "input_sizes": [list(size)],
        "output_sizes": [list(out or size)],
        "input_dtypes": [dtype],
        "output_dtypes": [dtype],
        "state": state,
        "retired": state == "completed",
        "is_p2p": kind.startswith(("send", "recv")),
        "frames": [TORCH_FRAME, {"name": "step", "filename": "/job/train.py", "line": line}],
    }


def dump(rank, last_calls, skipped=0):
    """Three all-reduces that completed, and then those calls. The pairs 0-1 and 2-3 are groups too."""
    entries, counts = [], {}
    for number, entry in enumerate([call(state="completed", line=30)] * 3 + last_calls):
        group = entry["process_group"][0]
        counts[group] = counts.get(group, 0) + (not entry["is_p2p"] and not entry.get("in_batch"))
        entries.append(entry | {"record_id": number, "collective_seq_id": counts[group], "duration_ms": 0.5})
    pair = [rank // 2 * 2, rank // 2 * 2 + 1]
    config = {"0": {"desc": "default_pg", "ranks": str(WORLD)}, "1": {"desc": "tp", "ranks": str(pair)}}
    return {"version": "2.10", "pg_config": config, "entries": entries[skipped:]}


def write(folder, calls, name="trace_{}", encode=pickle.dumps):
    """`calls` has a list for each rank, or None for one that left no dump."""
    for rank, last_calls in enumerate(calls):
        if last_calls is not None:
            (folder / name.format(rank)).write_bytes(encode(dump(rank, last_calls)))


def triage(*paths):
    return report_of(preflight("triage", "--format", "json", *paths))


def answer(report):
    cause = report["cause"] or {}
    return cause.get("signature"), cause.get("rank"), report["waiting"], report["silent"]


WAIT, DONE, IN_PAIR = [call()], [call(state="completed")], [call(group="1")]
JOBS = {
    "sound": ([DONE] * 4, (None, None, [], [])),
    "dumped at different moments": ([DONE, [], DONE, WAIT], (None, None, [], [])),
    "never entered": ([WAIT, WAIT, [], WAIT], ("collective-not-entered", 2, [0, 1, 3], [2])),
    "never entered, a dump missing": ([WAIT, None, [], WAIT], ("collective-not-entered", 2, [0, 3], [1, 2])),
    "held up by its pair": ([WAIT, WAIT, IN_PAIR, []], ("collective-not-entered", 3, [0, 1, 2], [3])),
    "another kind": ([[call("broadcast")], WAIT, WAIT, WAIT], ("collective-mismatch", 0, [1, 2, 3], [])),
    "another size": ([WAIT, [call(size=(9,))], WAIT, WAIT], ("collective-mismatch", 1, [0, 2, 3], [])),
    "another type": ([WAIT, WAIT, WAIT, [call(dtype="Half")]], ("collective-mismatch", 3, [0, 1, 2], [])),
    "one against one": ([[call(size=(9,))], WAIT, None, None], ("collective-mismatch", 0, [1], [2, 3])),
    "another shape only": ([DONE, DONE, DONE, [call(size=(2, 4), state="completed")]], (None, None, [], [])),
    "another group": ([WAIT, WAIT, WAIT, IN_PAIR], ("other-process-group", 3, [0, 1, 2], [])),
    "killed": ([WAIT, None, WAIT, WAIT], ("rank-left-no-dump", 1, [0, 2, 3], [1])),
    "all entered": ([WAIT] * 4, ("collective-stalled", None, WORLD, [])),
    "a GPU never began": ([[call(state="started")]] * 3 + [WAIT], ("collective-stalled", 3, WORLD, [])),
    "overtaken": (
        [DONE + WAIT, DONE + WAIT, [call(state="started")], DONE + WAIT],
        ("rank-overtaken", 2, [0, 1, 3], [2]),
    ),
    "an unanswered send": ([[call("send 0->2")], [], [], []], ("collective-not-entered", 2, [0], [1, 2, 3])),
    "an uneven all-to-all": (
        [[call("all_to_all", (size,), state="completed", out=(5 - size,))] for size in (1, 2, 3, 4)],
        (None, None, [], []),
    ),
    "an all-to-all that does not add up": (
        [[call("all_to_all", (size,), out=(1,))] for size in (1, 2, 3, 4)],
        ("collective-mismatch", None, WORLD, []),
    ),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_culprit_is_named(job, tmp_path):
    calls, expected = JOBS[job]
    write(tmp_path, calls)
    assert answer(triage(tmp_path)) == expected


def ring_batch(rank):
    """PyTorch updates only the closing entry of a batch."""
    closing = call("coalesced", state="completed") | {"is_p2p": True}
    return [call(f"send {rank}->{(rank + 1) % 4}"), call(f"recv {rank}<-{(rank - 1) % 4}"), closing]


def scatter(rank):
    return [call("scatter", state="completed") | {"output_sizes": [[8]] * 4 if rank == 0 else [[0]]}]


def uneven_gather(_rank):
    parts = [call("_broadcast_oop", (8 + root,)) | {"in_batch": root > 0} for root in WORLD]
    return [*parts, call("coalesced", state="completed") | {"in_batch": True}]


@pytest.mark.parametrize("finished", [ring_batch, scatter, uneven_gather])
def test_a_finished_call_is_no_failure_and_hides_none(finished, tmp_path):
    write(tmp_path, [finished(rank) + DONE for rank in WORLD])
    assert triage(tmp_path)["cause"] is None
    write(tmp_path, [finished(rank) + ([] if rank == 2 else WAIT) for rank in WORLD])
    assert answer(triage(tmp_path)) == ("collective-not-entered", 2, [0, 1, 3], [2])


FORMS = {f"protocol {n}": lambda data, n=n: pickle.dumps(data, n) for n in (2, 3, 4, 5)}
FORMS |= {"json": lambda data: json.dumps(data).encode(), "json, indented": lambda d: json.dumps(d, indent=2).encode()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["nccl_trace_rank_{}", "{}.pkl", "job77-r{}-try1.dump"])
def test_any_form_and_name_give_the_line_of_the_program(form, name, tmp_path):
    write(tmp_path, [WAIT, WAIT, [], WAIT], name, FORMS[form])
    cause = triage(tmp_path)["cause"]
    assert (cause["rank"], cause["file"]) == (2, str(tmp_path / name.format(2)))
    assert cause["program"] == {"file": "/job/train.py", "line": 40, "function": "step"}
    assert "train.py:30" in cause["evidence"][0]["text"]


def test_names_without_ranks_give_the_file(tmp_path):
    for rank, name in enumerate(["ash", "elm", "fir", "oak"]):
        (tmp_path / name).write_bytes(pickle.dumps(dump(rank, [] if name == "fir" else WAIT)))
    cause = triage(tmp_path)["cause"]
    assert (cause["signature"], cause["rank"], cause["file"]) == ("collective-not-entered", None, str(tmp_path / "fir"))


def test_buffers_that_wrapped_at_different_places_agree(tmp_path):
    for rank in WORLD:
        (tmp_path / f"trace_{rank}").write_bytes(pickle.dumps(dump(rank, DONE, skipped=rank)))
    assert triage(tmp_path)["cause"] is None


def test_a_log_adds_the_host_and_its_own_error_comes_first(tmp_path):
    write(tmp_path, [WAIT, WAIT, [], WAIT])
    log = "n7:10:11 [2] NCCL INFO comm 0x5 rank 2 nranks 4 - Init COMPLETE\n[rank0]: NCCL operation timed out\n"
    (tmp_path / "job.log").write_text(log)
    cause = triage(tmp_path)["cause"]
    assert (cause["signature"], cause["rank"], cause["host"]) == ("collective-not-entered", 2, "n7")
    (tmp_path / "job.log").write_text(log + "[rank2]: torch.OutOfMemoryError: CUDA out of memory.\n")
    assert answer(triage(tmp_path)) == ("gpu-memory", 2, [0, 1, 3], [])


def test_nothing_in_a_pickle_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "trace_0").write_bytes(pickle.dumps(dump(0, []) | {"extra": Trap()}))
    done = preflight("triage", tmp_path)
    assert (done.returncode, "more than plain data" in done.stderr) == (2, True)
    assert not (tmp_path / "ran").exists()


def test_a_dump_that_is_cut_short_is_named_and_the_rest_are_read(tmp_path):
    write(tmp_path, [WAIT, WAIT, [], WAIT])
    (tmp_path / "trace_0").write_bytes((tmp_path / "trace_0").read_bytes()[:-40])
    report = triage(tmp_path)
    assert report["cause"]["rank"] == 2
    assert report["unread"] == [{"file": str(tmp_path / "trace_0"), "reason": "the pickle is cut short"}]


def test_a_small_pickle_cannot_make_much_work(tmp_path):
    entry = dump(0, [])["entries"][0] | {"input_sizes": [[1] * 3000] * 3000}
    (tmp_path / "trace_0").write_bytes(pickle.dumps({"pg_config": {}, "entries": [entry] * 3000}))
    done = preflight("triage", tmp_path)
    assert (done.returncode, "beyond reason" in done.stderr) == (2, True)


def test_with_a_failure_in_the_log_the_one_rank_without_a_dump_is_named(tmp_path):
    write(tmp_path, [DONE, None, DONE, DONE])
    assert triage(tmp_path)["notes"] == ["There is no dump of rank 1."]
    (tmp_path / "job.log").write_text("[rank0]: RuntimeError: Connection closed by peer\n")
    assert answer(triage(tmp_path))[:2] == ("rank-left-no-dump", 1)
