"""What `--format html` holds."""

import copy
import re
from html.parser import HTMLParser

from support import preflight
from support.fleets import BAD_MEMORY, DEAD_PORT, EARLIER_RELEASE, OLD_DRIVER, OTHER_PRODUCT, lines, snapshot_of

MARKUP = '<img src=x onerror="alert(1)">&lt;</style>\x1b'
TAGS = "html head meta title style body h1 h2 h3 b p dl dt dd ul li div small span a article pre table tr th td".split()
TAGS += "footer code svg g rect text path".split()


class Page(HTMLParser):
    def __init__(self, *snapshots, command="--from", more=()):
        super().__init__()
        self.elements, self.text = [], ""
        self.source = preflight("--format", "html", command, "-", *more, input=lines(snapshots)).stdout
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def count(self, *classes):
        return sum(set(classes) <= set(attributes.get("class", "").split()) for _, attributes in self.elements)

    def texts(self, pattern):
        """The text of each part of the source that matches."""
        return [" ".join(re.sub("<.*?>", " ", part).split()) for part in re.findall(pattern, self.source, re.DOTALL)]


def nodes(*changes):
    return [snapshot_of(f"n{number}", change) for number, change in enumerate(changes, 1)]


def test_every_device_is_drawn_and_only_a_findings_subject_is_marked(snapshots):
    healthy, dead_rail = Page(snapshots["healthy-h200"]), Page(snapshots["b200-with-dead-rail"])
    assert [healthy.count("box", kind) for kind in ("cpu", "gpu", "adapter", "warn", "idle")] == [2, 8, 8, 0, 0]
    assert [dead_rail.count("box", kind) for kind in ("adapter", "warn", "idle")] == [12, 1, 5]
    assert Page(snapshots["workstation"]).count("box", "gpu", "warn") == 1


def test_the_page_loads_nothing_and_its_links_lead_to_its_findings(snapshots):
    page = Page(snapshots["b200-with-dead-rail"])
    links = {attributes["href"] for _, attributes in page.elements if "href" in attributes}
    assert links == {"#" + attributes["id"] for _, attributes in page.elements if "id" in attributes} != set()
    assert not any("src" in attributes for _, attributes in page.elements)
    assert "url(" not in page.source and "@import" not in page.source


def test_names_and_values_stay_text(snapshots):
    snapshot = copy.deepcopy(snapshots["b200-with-dead-rail"])
    snapshot |= {"host": MARKUP, "label": MARKUP}
    snapshot["environment"]["NCCL_ALGO"] = MARKUP
    snapshot["devices"]["adapters"][3]["name"] = snapshot["cuda"]["devices"][0]["name"] = MARKUP
    page = Page(snapshot)
    assert {tag for tag, _ in page.elements} <= set(TAGS)
    assert page.text.count(MARKUP[:-1]) >= 7 and "\x1b" not in page.source


def test_a_job_draws_its_node_at_fault_beside_all_its_nodes():
    page = Page(*nodes({}, DEAD_PORT, BAD_MEMORY, {}))
    cells = [attributes["title"] for _, attributes in page.elements if "cell" in attributes.get("class", "")]
    assert "The node at fault, n3" in page.text and cells[::2] == ["n1: pass", "n3: fail"] and len(cells) == 4
    assert page.texts(r'<div class="box \w+ (?:warn|fail)">.*?(<b>.*?</b>)') == ["GPU 2"]  # and not n2's port


def test_a_finding_marks_only_the_drawn_nodes_own_gpu():
    page = Page(*nodes({}, BAD_MEMORY, {"nvml/gpus/5/row_remap/failed": True}))
    assert page.texts(r'<div class="box gpu fail">.*?(<b>.*?</b>)') == ["GPU 2"]


def test_no_gpu_is_green_if_the_fabric_is_down():
    page = Page(snapshot_of("n1", {"nvml/gpus/3/fabric/state": "in_progress", "system/uptime": 86400}))
    assert (page.count("box", "gpu", "fail"), page.count("box", "adapter", "fail")) == (8, 0)


def test_nvlinks_are_drawn_and_those_that_are_down_stand_out(snapshots):
    page = Page(snapshot_of("n1", {"nvml/gpus/5/nvlinks/3/up": False}))
    assert (page.count("up"), page.count("down")) == (8 * 18 - 1, 1) and "17 of 18 up" in page.text
    assert Page(snapshots["workstation"]).count("links") == 0


def test_only_the_odd_cells_of_a_path_table_are_shaded(snapshots):
    assert Page(snapshots["healthy-h200"]).count("odd") == 0
    assert Page(snapshots["b200-with-dead-rail"]).count("odd") > 0


def test_a_page_says_when_and_how_it_was_made_without_secrets():
    for command, more in (("--from", ["--keep", "NCCL_ALGO"]), ("fleet", ["--skip", "cluster"])):
        (footer,) = Page(*nodes({}), command=command, more=more).texts("<footer.*?</footer>")
        line = " ".join(["ncclpreflight --format html", command, "-", *more])
        assert re.fullmatch(rf"Made \d{{4}}-\d\d-\d\d \d\d:\d\d UTC by {line}", footer)
    page = preflight("--format=html", "--only=env", "--dry-run", "--", "python", "train.py", "--api-key", "hunter2")
    assert "--dry-run -- COMMAND" in page.stdout and "hunter2" not in page.stdout


def test_a_fleet_leads_with_its_count_and_the_exclude_line_and_groups_by_fault():
    changes = [{}, BAD_MEMORY, BAD_MEMORY | OLD_DRIVER, OLD_DRIVER, BAD_MEMORY | OTHER_PRODUCT, {}, {}, EARLIER_RELEASE]
    page = Page(*nodes(*changes), command="fleet", more=["--hosts", "n[1-9]"])
    assert page.texts("<h1>.*?</pre>") == ["3 of 8 fail, 1 absent --exclude=n[2-3,5,9]"]
    assert page.texts('<article class="fault.*?</code>.*?</h3>') == [
        "FAIL 1 node n9 sent no fresh snapshot",
        "FAIL 3 nodes n[2-3,5] gpu.remap-failed (node)",
        "WARN 2 nodes n[3-4] driver: 580.59.01, where its peers have 580.65.06",
    ]
    above, foot = page.text.split("Unknown")
    assert "unknown on n8" in foot and "unknown" not in above[above.index("3 of 8 fail, 1 absent\n--exclude") :]


def test_a_fleet_with_nothing_to_exclude_has_no_such_line():
    for changes, headline in (([{}, {}], "2 of 2 pass"), ([{}, OLD_DRIVER], "2 of 2 pass, peers differ")):
        page = Page(*nodes(*changes), command="fleet")
        assert (page.texts("<h1>.*?</h1>"), page.count("exclude")) == ([headline], 0)


def test_each_cell_of_a_fleet_has_its_verdict_and_leads_to_a_panel():
    changes = [{}, BAD_MEMORY, {}, OLD_DRIVER]
    page = Page(*(snapshot_of(f"node{i}", change) for i, change in enumerate(changes)), command="fleet")
    cells = [attributes for _, attributes in page.elements if "cell" in attributes.get("class", "")]
    panels = {"#" + attributes["id"]: attributes["class"] for tag, attributes in page.elements if tag == "section"}
    assert [cell["title"] for cell in cells] == ["node0: pass", "node1: fail", "node2: pass", "node3: warn"]
    assert [panels.pop(cell["href"]) for cell in cells] == [cell["class"].replace("cell", "panel") for cell in cells]
    assert "url(" not in page.source and not any("src" in attributes for _, attributes in page.elements)


def test_a_fleets_names_and_values_stay_text():
    places = ["system/platform/product", "nvml/gpus/*/name"]
    sound = dict.fromkeys(places, MARKUP)
    odd = sound | dict.fromkeys(["system/platform/kernel", "nvml/gpus/0/vbios", "environment/NCCL_ALGO"], MARKUP)
    unread = snapshot_of("d", {"profile": {"name": MARKUP, "text": ""}})
    page = Page(snapshot_of("a", sound), snapshot_of("b", sound), snapshot_of(MARKUP, odd), unread, command="fleet")
    assert {tag for tag, _ in page.elements} <= {*TAGS, "section"}
    assert not any("onerror" in attributes for _, attributes in page.elements)
    assert page.text.count(MARKUP[:-1]) >= 12 and "\x1b" not in page.source
