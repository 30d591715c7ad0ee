"""What the tests of `lint` share."""

import json

from support import ROOT, preflight

SNAPSHOT = ROOT / "examples/healthy-h200.json"
HEAD = "#!/bin/bash\n#SBATCH --nodes=2\n#SBATCH --ntasks-per-node=1\n#SBATCH --gpus-per-node={gpus}\n"
LAUNCH = """\
srun torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint "$(hostname):29400" \\
    --nproc_per_node={ranks} train.py
"""


def batch_script(lines="", gpus=8, ranks=8):
    """`lines` start on line 5."""
    return HEAD.format(gpus=gpus) + lines + LAUNCH.format(ranks=ranks)


def reports_in(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


class Folder:
    """A user's working folder."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def lint(self, *arguments, **options):
        return preflight("lint", *arguments, cwd=self.path, **options)

    def report(self, text, *arguments, name="job.sbatch", **options):
        done = self.lint("--format=json", *arguments, self.write(name, text), **options)
        (report,) = reports_in(done)
        assert done.returncode == (not report["go"]), done.stderr
        return report
