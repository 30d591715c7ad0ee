"""Runs ncclpreflight from inside a program, on the variables, libnccl and process groups that it has by then."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from ncclpreflight import _groups, _process
from ncclpreflight._binary import find_binary, goes_on_after_trouble, run_binary
from ncclpreflight._report import CheckError, Finding, NoGo, Report, lines_about, unchecked_report

__all__ = ["CheckError", "Finding", "NoGo", "Report", "check"]


def check(*, apply: bool = False, options: Sequence[str] = (), binary: str | os.PathLike[str] | None = None) -> Report:
    """Judges this process's job, and returns the report. Its alarms and changes are printed to stderr.

    apply: make the advised changes to `os.environ` and the soft limits, if the result is a go. Once
        `init_process_group` has run, NCCL may have read its variables, so nothing is changed then.
        Every rank must make this call, since ranks that differ on some variables hang. Without `apply`, any one may.
    options: more of the command's options, such as `["--profile", "h200", "--strict"]`.
    binary: the executable, if not the one installed with this module or on `PATH`.

    Raises NoGo on a no-go, and CheckError if there is no report, unless the tool is set to only report.
    """
    environment = _process.effective_environment()
    # Defaults that suit the launch line would here hide the report, wait for other ranks or touch the GPUs.
    environment |= {f"NCCLPREFLIGHT_{name}": "false" for name in ("QUIET", "APPLY", "CLUSTER", "LIVE")}
    tool = [find_binary(binary), *options]
    try:
        report = _judge(tool, environment, apply)
    except CheckError as error:
        if not goes_on_after_trouble(tool, environment):
            raise
        print(f"{error}\nncclpreflight: nothing was checked, and the job goes on", file=sys.stderr)
        return unchecked_report()
    if not report["go"]:
        raise NoGo(report)
    if "applied" in report:
        _process.make_changes(report["applied"])
    for line in lines_about(report):
        print(f"ncclpreflight: {line}", file=sys.stderr)
    return report


def _judge(tool: list[str], environment: dict[str, str], apply: bool) -> Report:
    command = [*tool, "--format", "json", "--program", sys.executable, "--in-program"]
    # What the job's own ranks hold by now would be taken for another job's.
    command += ["--also-skip", "gpu.in-use"]
    if library := _process.mapped_nccl():
        command += ["--libnccl", library]

    world = _groups.current_world()
    if world is not None:
        command += ["--also-skip", "socket.port-taken,shm.too-small"]
        environment.setdefault("WORLD_SIZE", str(world.size))
        local_ranks = _local_ranks(world, command, environment)
        environment.setdefault("LOCAL_WORLD_SIZE", str(local_ranks))
        environment.setdefault("NCCLPREFLIGHT_COMMUNICATORS", "0")  # so that no groups is a count too
        for shape, count in world.groups_on_node(local_ranks).items():
            command += ["--groups", f"{shape.local_ranks}/{shape.ranks}:{count}"]
    elif apply:
        command += ["--apply", "--dry-run", "--", sys.executable]

    return run_binary(command, environment)


def _local_ranks(world: _groups.World, command: list[str], environment: dict[str, str]) -> int:
    stated = environment.get("LOCAL_WORLD_SIZE", "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    # The binary knows the other launchers' variables, and the GPUs.
    plan = run_binary(command, environment)["plan"]
    return min(int(plan["local_ranks"] or len(plan["gpus"]) or world.size), world.size)
