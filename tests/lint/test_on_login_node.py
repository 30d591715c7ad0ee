"""A simulated host with no GPU, and the site's file."""

import json

import pytest

from lint import SNAPSHOT, batch_script
from support import alarms, report_of

SITE = """
profile = "h100"

[[partition]]
name = ["gpu", "long"]
snapshot = "ncclpreflight/h200.json"
default = true

[[partition]]
name = "grace"
profile = "gb200"

[[partition]]
name = "gone"
snapshot = "absent.json"
"""


@pytest.fixture
def login(node):
    def make(site=SITE, directive=""):
        files = {"/etc/ncclpreflight.toml": site, "/etc/ncclpreflight/h200.json": SNAPSHOT.read_text()}
        files["/opt/job.sbatch"] = batch_script(f"{directive}\nexport NCCL_SOCKET_IFNAME=bond0\n", ranks=4)
        lines = [f"files.{json.dumps(path)} = {json.dumps(text)}" for path, text in files.items()]
        return node("\n".join(['base = "cpu"', *lines]))

    return make


@pytest.mark.parametrize(
    "directive, options, expected",
    [
        ("", [], {"socket.no-interface": "fail"}),
        ("#SBATCH -p long,gpu", [], {"socket.no-interface": "fail"}),
        ("#SBATCH --partition=grace", [], {"job.slurm-request": "fail"}),
        ("#SBATCH -p gpu,grace", [], {}),
        ("#SBATCH -p other", [], {}),
        ("#SBATCH -p grace", ["--profile=h200"], {}),
    ],
)
def test_the_partition_chooses_the_node(login, directive, options, expected):
    done = login(directive=directive).preflight("lint", "--format=json", *options, "/opt/job.sbatch")
    assert alarms(report_of(done)) == expected


def test_a_site_with_one_profile_gives_that(login):
    done = login(site='profile = "gb200"\n').preflight("lint", "--format=json", "/opt/job.sbatch")
    assert alarms(report_of(done)) == {"job.slurm-request": "fail"}


def test_a_snapshot_that_is_gone_names_its_table(login):
    done = login(directive="#SBATCH -p gone").preflight("lint", "/opt/job.sbatch")
    assert done.returncode == 2 and "/etc/ncclpreflight.toml:14: /etc/absent.json" in done.stderr


def test_a_dry_run_of_sbatch_does_what_lint_does(login):
    host, line = login(), ["--format=json", "--", "sbatch", "-p", "grace", "/opt/job.sbatch"]
    report = report_of(host.preflight("--dry-run", *line))
    assert report == report_of(host.preflight("lint", *line))
    assert (report["profile"], report["sure"], alarms(report)) == ("gb200", True, {"job.slurm-request": "fail"})
