"""Runs clang-tidy on each unit that the build has compiled again since it last passed."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGS = [ROOT / ".clang-tidy", ROOT / "tests/rig/.clang-tidy"]


def passes(build: Path, entry: dict[str, str]) -> bool:
    command = shlex.split(entry["command"])
    compiled = Path(entry["directory"]) / command[command.index("-o") + 1]
    stamp = compiled.with_suffix(".tidy")
    if stamp.exists() and stamp.stat().st_mtime > max(path.stat().st_mtime for path in [compiled, *CONFIGS]):
        return True
    options = ["--quiet", "--extra-arg=-Wno-unknown-warning-option"]
    done = subprocess.run(["clang-tidy", *options, "-p", build, entry["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(build, entry), entries))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
