"""packaging/slurm/cli_filter.lua in the real sbatch, on a real controller."""

import pytest

from launchers.slurm_cluster import HOOKS, SITE_FILE, Cluster
from lint import HEAD, batch_script

SCRIPTS = {
    "sound.sbatch": batch_script(),
    "slow.sbatch": batch_script("export NCCL_SOCKET_IFNAM=eth0\n"),
    "doomed.sbatch": batch_script(gpus=4),
    "later.sbatch": HEAD.format(gpus=8) + "srun bash ./made-by-an-earlier-job.sh\n",
    "it's $HOME %s.sbatch": batch_script(gpus=4),
}
TOOL = "/usr/bin/ncclpreflight"


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as lab:
        script = (HOOKS / "cli_filter.lua").read_text()
        lab.path("head", "/etc/slurm/cli_filter.lua").write_text(script.replace("seconds = 10", "seconds = 3"))
        with (lab.lab / "slurm.conf").open("a") as configuration:
            print("CliFilterPlugins=cli_filter/lua", file=configuration)
        for name, text in SCRIPTS.items():
            (lab.out / name).write_text(text)
        yield lab


def submit(cluster, arguments, env=None):
    """Whether the controller got the job, and what the user was told."""
    before = cluster.admin("squeue", "-h", "-o", "%i").split()
    done = cluster.user(f"sbatch --hold --parsable {arguments}", env)
    new = [job for job in cluster.admin("squeue", "-h", "-o", "%i").split() if job not in before]
    assert (done.stdout.split(), done.returncode == 0) == (new, bool(new)), done.stderr
    return bool(new), done.stderr


@pytest.mark.parametrize(
    "arguments",
    ["sound.sbatch", "--gpus-per-node=8 doomed.sbatch", "--wrap hostname", "<doomed.sbatch", "<(cat doomed.sbatch)"],
)
def test_a_sound_job_or_one_that_cannot_be_read_hears_nothing(cluster, arguments):
    assert submit(cluster, arguments) == (True, "")


@pytest.mark.parametrize(
    "arguments",
    [
        "doomed.sbatch",
        "--gpus-per-node 2 sound.sbatch",
        "it*.sbatch 'an argument' ''",
        "--gres=gpu:2 --wrap 'torchrun --nproc-per-node 4 t.py'",
    ],
)
def test_a_certain_failure_is_refused(cluster, arguments):
    accepted, said = submit(cluster, arguments)
    assert not accepted and "FAIL binding.too-many-ranks" in said and "was not submitted" in said


def test_a_warning_is_printed_and_never_refuses(cluster):
    accepted, said = submit(cluster, "slow.sbatch", {"NCCLPREFLIGHT_STRICT": "1", "NCCLPREFLIGHT_REQUIRE": "gpu"})
    assert accepted and "WARN env.misspelt" in said and "--> slow.sbatch:5" in said


def test_a_file_that_is_not_on_the_login_node_refuses_nothing(cluster):
    accepted, said = submit(cluster, "later.sbatch")
    assert accepted and said.startswith("UNSURE")


def test_the_user_can_insist(cluster):
    accepted, said = submit(cluster, "doomed.sbatch", {"NCCLPREFLIGHT_REPORT_ONLY": "1"})
    assert accepted and said.startswith("NO-GO (not enforced)")


@pytest.mark.parametrize(
    "path, text",
    [
        (SITE_FILE, "profile = [\n"),
        (TOOL, ""),
        (TOOL, "#!/bin/sh\nexit 1\n"),
        (TOOL, "#!/bin/sh\nkill -SEGV $$\n"),
        (TOOL, "#!/bin/sh\nexec sleep 600\n"),
    ],
)
def test_its_own_trouble_blocks_nothing(cluster, path, text):
    with cluster.replaced("head", path, text):
        assert submit(cluster, "doomed.sbatch")[0]
