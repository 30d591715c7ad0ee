"""The CPU time of `lint` on one file, and on 1,000 against that."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.timing import show

from support import BINARY, ROOT

COUNT = 1000
CASES = ROOT / "tests/lint/inputs"
SAMPLES = {
    "a batch script": ROOT / "examples/train.sbatch",
    "a PyTorchJob": CASES / "pytorchjob-bare-torchrun/pytorchjob.yaml",
    "a compose file": CASES / "compose-sound/compose.yaml",
}


def cpu_seconds(files):
    """With its children's. It also checks that each file gave its report."""
    command = [BINARY, "lint", "--format=json", "--profile=dgx-h200", *files]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        reports = [json.loads(line) for line in process.stdout]
        usage = os.wait4(process.pid, 0)[2]
    assert len(reports) == len(files) and all(report["plan"]["ranks"] for report in reports)
    return usage.ru_utime + usage.ru_stime


def main():
    for what, sample in SAMPLES.items():
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder) / f"{number}{sample.suffix}" for number in range(COUNT)]
            for file in files:
                file.write_text(sample.read_text())
            one = statistics.median(cpu_seconds(files[:1]) for _ in range(21))
            many = cpu_seconds(files)
        show(f"lint of {what}: CPU time", f"{one * 1000:.1f} ms", "goal: under 50 ms")
        show(f"  {COUNT} of them, against one", f"{many / one:.0f} x", f"goal: at most {COUNT} x")


if __name__ == "__main__":
    main()
