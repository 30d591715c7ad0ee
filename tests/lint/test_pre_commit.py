"""The hook of .pre-commit-hooks.yaml, under the real pre-commit and git."""

import shutil
import sys

from lint import batch_script
from support import BUILD, PLAIN_ENV, ROOT, run


def test_a_commit_is_stopped_only_by_a_job_that_will_fail(folder, tmp_path):
    env = {"PATH": f"{BUILD}:{PLAIN_ENV['PATH']}", "HOME": str(tmp_path)}

    def commit(path, *first):
        for command in (*first, ["git", "add", "-A"]):
            run(*command, cwd=path, env=env, check=True)
        return run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m.", cwd=path, env=env)

    hooks = tmp_path / "hooks"
    hooks.mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    commit(hooks, ["git", "init"])
    revision = run("git", "rev-parse", "HEAD", cwd=hooks, env=env, check=True).stdout.strip()
    config = f"repos:\n- repo: {hooks}\n  rev: '{revision}'\n  hooks:\n  - id: ncclpreflight-lint\n"
    folder.write(".pre-commit-config.yaml", config)
    folder.write("chart/templates/job.yaml", "{{- if .Values.on }}\nkind: Job\n{{- end }}\n")
    folder.write("setup.sh", "pip install torch\n")
    folder.write("jobs/train.sbatch", batch_script(gpus=4))

    refused = commit(folder.path, ["git", "init"], [sys.executable, "-m", "pre_commit", "install"])
    assert refused.returncode == 1 and "--> jobs/train.sbatch:5" in refused.stderr, refused.stderr
    folder.write("jobs/train.sbatch", batch_script())
    accepted = commit(folder.path)
    assert accepted.returncode == 0 and "Passed" in accepted.stderr, accepted.stderr
