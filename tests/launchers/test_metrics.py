"""The prometheus format, as promtool reads it."""

import json

import pytest

from support import ROOT, preflight, run


@pytest.fixture(scope="module")
def promtool(tmp_path_factory):
    """Unpacked, because installing the package would start a server."""
    folder = tmp_path_factory.mktemp("prometheus")
    run("apt-get", "download", "prometheus", cwd=folder, check=True)
    run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder, check=True)
    return folder / "usr/bin/promtool"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.json")), ids=lambda path: path.stem)
@pytest.mark.parametrize("host", ["node07", 'a "quoted" \\ name\nup 1'])
def test_promtool_accepts_the_metrics(promtool, example, host):
    snapshot = json.dumps(json.loads(example.read_text()) | {"host": host})
    metrics = preflight("--format", "prometheus", "--from", "-", input=snapshot).stdout
    checked = run(promtool, "check", "metrics", input=metrics)
    assert "ncclpreflight_go{" in metrics and (checked.returncode, checked.stderr) == (0, "")
