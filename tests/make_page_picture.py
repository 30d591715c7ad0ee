"""Takes the README's picture of a fleet's page in Chromium. From tests/: python3 make_page_picture.py"""

import tempfile
from pathlib import Path

from support import ROOT
from support.browser import chromium
from support.fleets import BAD_MEMORY, DEAD_PORT, OLD_DRIVER, fleet, snapshot_of

PICTURE = ROOT / "docs/fleet.png"
FAULTS = {7: BAD_MEMORY, 29: BAD_MEMORY, 18: DEAD_PORT, 33: OLD_DRIVER, 34: OLD_DRIVER, 35: OLD_DRIVER}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "fleet.html"
        nodes = [snapshot_of(f"node{number:02}", FAULTS.get(number, {})) for number in range(1, 41)]
        page.write_text(fleet(nodes, "--format", "html").stdout)
        chromium(folder, f"--screenshot={PICTURE}", "--window-size=1100,705", "--hide-scrollbars", page.as_uri())
