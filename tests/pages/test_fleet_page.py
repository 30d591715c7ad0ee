"""The fleet's page as headless Chromium lays it out. Its pictures are left in build/pages."""

import html
import json
import re

import pytest

from support import BUILD, preflight
from support.browser import chromium
from support.fleets import BAD_MEMORY, DEAD_PORT, OLD_DRIVER, lines, snapshot_of

# The page itself allows no script, so this one looks in from a frame.
CLICK = """<iframe src="{page}" width="{width}" height="900" onload="look(this.contentDocument)"></iframe><pre></pre>
<script>
function look(page) {{
  const open = () => [...page.querySelectorAll(".panel")].filter(panel => panel.offsetHeight).map(panel => panel.innerText);
  const cells = [...page.querySelectorAll(".cell")], root = page.documentElement, seen = {{atFirst: open()}};
  page.querySelector(".cell.fail").click();
  seen.afterClick = open();
  seen.panelTop = page.querySelector(":target").getBoundingClientRect().top;
  seen.overflow = root.scrollWidth - root.clientWidth;
  page.querySelector(":target .close").click();
  seen.afterClose = open();
  seen.cells = cells.filter(cell => cell.offsetWidth >= 12 && cell.offsetHeight >= 12).length;
  seen.sizes = new Set(cells.map(cell => `${{Math.round(cell.getBoundingClientRect().width)}} ${{cell.offsetHeight}}`)).size;
  seen.colours = new Set(cells.map(cell => getComputedStyle(cell).backgroundColor)).size;
  document.querySelector("pre").textContent = JSON.stringify(seen);
}}
</script>"""


@pytest.fixture(scope="module", params=[8, 5000])
def fleet_page(request, tmp_path_factory):
    sound, *odd = (lines([snapshot_of("HOST", change)]) for change in ({}, BAD_MEMORY, DEAD_PORT, OLD_DRIVER))
    snapshots = tmp_path_factory.mktemp("fleet") / "snapshots.json"
    with snapshots.open("w") as file:
        for number in range(request.param):
            line = dict(zip((2, 4, 7), odd, strict=True)).get(number % 997, sound)
            file.write(line.replace('"HOST"', f'"node{number:04}"'))
    page = BUILD / f"pages/fleet-{request.param}.html"
    page.parent.mkdir(exist_ok=True)
    assert preflight("fleet", snapshots, "--output", f"html={page}").returncode == 1
    snapshots.unlink()
    return page, request.param


@pytest.mark.parametrize("width", [1200, 420])
def test_every_node_has_a_cell_that_opens_its_findings(fleet_page, tmp_path, width):
    page, count = fleet_page
    picture = f"--screenshot={page.with_suffix('')}-{width}.png"
    chromium(tmp_path, picture, f"--window-size={width},1100", page.as_uri() + "#node-0")
    frame = tmp_path / "frame.html"
    frame.write_text(CLICK.format(page=page.as_uri(), width=width))
    dump = chromium(tmp_path, "--dump-dom", frame.as_uri())
    seen = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dump, re.DOTALL)[1]))
    assert (seen["cells"], seen["colours"], seen["sizes"], seen["overflow"]) == (count, 3, 1, 0)
    (panel,) = seen["afterClick"]
    assert "node0002" in panel and "gpu.remap-failed" in panel and 0 < seen["panelTop"] < 900
    assert seen["atFirst"] == seen["afterClose"] == []
