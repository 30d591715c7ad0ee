"""Times commands in turn, so that a change in the machine's load meets them all. As a script it prints the result."""

import json
import os
import statistics
import subprocess
import sys
import time


def measure(commands, rounds):
    """The median seconds of each command."""
    seconds = [[] for _ in commands]
    for _ in range(rounds):
        for times, command in zip(seconds, commands, strict=True):
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def peak_mib(command):
    """Of the largest process. GNU time starts it, because a child of Python begins with Python's own peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) / 1024


def show(what, figure, goal=""):
    print(f"{what:<72}{figure:>34}  {goal}", flush=True)


if __name__ == "__main__":
    commands, rounds = json.loads(os.fsdecode(sys.argv[1]))
    print(json.dumps([measure(commands, rounds), peak_mib(commands[0])]))
