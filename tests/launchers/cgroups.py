"""Cgroups of a test's own, below its current ones, in the v1 layout."""

import os
from pathlib import Path

from launchers.waiting import wait_until
from support import run


def own_cgroups():
    """The folder of each hierarchy."""
    rows = [row.split(":") for row in Path("/proc/self/cgroup").read_text().splitlines()]
    return [Path("/sys/fs/cgroup", names.removeprefix("name=") + path) for _, names, path in rows if names]


def can_make_cgroups():
    return bool(own_cgroups()) and all(os.access(folder / "cgroup.procs", os.W_OK) for folder in own_cgroups())


def remove(group):
    wait_until(lambda: run("find", group, "-depth", "-type", "d", "-delete").returncode == 0)


def in_new_cgroups(stack, name):
    """The start of a command line whose rest sees only these cgroups. `stack` removes them."""
    steps = []
    for parent in own_cgroups():
        group = parent / name
        group.mkdir()
        stack.callback(remove, group)
        for inherited in ("cpuset.cpus", "cpuset.mems"):
            if (group / inherited).exists():
                (group / inherited).write_text((parent / inherited).read_text())
        steps.append(f"echo $$ >{group}/cgroup.procs")
    return ["sh", "-ec", "; ".join([*steps, 'exec unshare --cgroup "$@"']), "sh"]
