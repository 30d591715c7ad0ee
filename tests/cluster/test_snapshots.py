"""Several snapshots, judged as one job."""

import copy
import json

import pytest

from support import ROOT, alarms, finding, preflight, report_of

HEALTHY = json.loads((ROOT / "examples/healthy-h200.json").read_text())


def snapshots(count, odd=(), change=None, first=1):
    nodes = []
    for number in range(first, first + count):
        node = copy.deepcopy(HEALTHY) | {"host": f"node{number:02}", "profile": None}
        node["lookups"] = {node["host"]: [f"10.0.{number // 256}.{number % 256}"]}
        if number in odd:
            change(node)
        nodes.append(node)
    return nodes


def compare(nodes, *arguments):
    lines = "".join(json.dumps(node, separators=(",", ":")) + "\n" for node in nodes)
    return preflight(*arguments, "--from", "-", input=lines)


def put(path, value):
    """Sets the value at a path, in which * is every item of a list."""

    def change(at, steps=None):
        step, *rest = steps or path.split("/")
        for key in range(len(at)) if step == "*" else [int(step) if step.isdigit() else step]:
            if rest:
                change(at[key], rest)
            else:
                at[key] = value

    return change


def as_roce(address):
    def change(node):
        put("devices/adapters/*/ports/0/link_layer", "ethernet")(node)
        put("verbs/devices/*/ports/0/gids", [{"index": 3, "address": address, "roce_version": 2}])(node)

    return change


DIFFERENCES = [
    ("different-nccl", put("software/resolutions/0/nccl/version", "2.29.7")),
    ("different-driver", put("nvml/driver_version", "590.44.01")),
    ("different-cpus", put("system/platform/architecture", "aarch64")),
    ("different-gpus", put("cuda/devices/*/name", "NVIDIA H100 80GB HBM3")),
    ("different-gpus", lambda node: node["devices"].update(gpus=node["devices"]["gpus"][:4])),
    ("different-variables", put("environment/NCCL_NVLS_ENABLE", "0")),
    ("different-network", put("devices/adapters", [])),
    ("different-network", as_roce("10.1.0.1")),
    ("different-network", put("system/network/addresses/1/address", "fd00::3")),
    ("different-adapters", put("devices/adapters/*/ports/0/rate", 200)),
    ("different-adapters", lambda node: node["devices"].update(adapters=node["devices"]["adapters"][::2])),
    ("different-mtu", put("verbs/devices/*/ports/0/mtu", 2048)),
    ("different-rank-counts", put("job/nproc_per_node", 4)),
]


@pytest.mark.parametrize(("check", "change"), DIFFERENCES)
def test_the_odd_node_is_named(check, change):
    report = report_of(compare(snapshots(5, {3}, change), "--format", "json"))
    assert f"cluster.{check}" in alarms(report)
    assert finding(report, f"cluster.{check}")["nodes"] == ["node03"]


def test_a_different_kind_of_gid_is_named_and_a_different_index_is_not():
    nodes = snapshots(3, {1, 2, 3}, as_roce("10.1.0.1"))
    put("verbs/devices/*/ports/0/gids/0/index", 5)(nodes[0])
    assert alarms(report_of(compare(nodes, "--format", "json"))) == {}
    as_roce("fd00::1")(nodes[1])
    put("environment/NCCL_IB_GID_INDEX", "3")(nodes[1])
    assert finding(report_of(compare(nodes, "--format", "json")), "cluster.different-network")["nodes"] == ["node02"]


def test_what_rightly_differs_raises_nothing():
    def rename(node):
        node["system"]["network"] = json.loads(
            json.dumps(node["system"]["network"]).replace("eth0", "ens5").replace("0.11", "0.99")
        )
        node["environment"] |= {"NCCL_NVLS_ENABLE": "2", "NCCL_IB_DISABLE": "0", "NCCL_DEBUG": "INFO"}

    report = report_of(compare(snapshots(4, {2}, rename), "--format", "json"))
    assert (alarms(report), report["nodes_checked"]) == ({}, 4)


def test_with_no_majority_each_group_is_listed():
    report = report_of(compare(snapshots(4, {1, 2}, put("nvml/driver_version", "590.1")), "--format", "json"))
    message = finding(report, "cluster.different-driver")["message"]
    assert "590.1 on node[01-02]" in message and "580.65.06 on node[03-04]" in message


def test_one_fault_on_many_nodes_is_one_finding_and_ends_with_a_list_to_exclude():
    text = compare(snapshots(12, {2, 3, 4, 9, 10}, put("nvml/gpus/1/row_remap/failed", True))).stdout
    assert text.count("gpu.remap-failed") == 1
    assert text.endswith("--exclude=node[02-04,09-10]\n")


def test_files_in_any_layout_and_a_launchers_prefix(tmp_path):
    one, two, three = snapshots(3)
    (tmp_path / "a.json").write_text("\ufeff" + json.dumps(one, indent=2).replace("\n", "\r\n"))
    compact = [json.dumps(node, separators=(",", ":")) for node in (two, three)]
    (tmp_path / "b.log").write_text(f"srun: job 7 queued\nnode02: {compact[0]}\nnode03: {compact[1]}\n")
    report = report_of(preflight("--from", tmp_path / "a.json", tmp_path / "b.log", "--format", "json"))
    assert (report["nodes_checked"], report["verdict"]) == (3, "pass")


@pytest.mark.parametrize(
    "line", ["node03: ssh: connect to host node03 port 22: Connection refused", "srun: error: node03: task 2: Killed"]
)
def test_a_node_that_sent_no_snapshot_is_not_passed_over(line):
    lines = [*(json.dumps(node, separators=(",", ":")) for node in snapshots(2)), line]
    report = report_of(preflight("--format", "json", "--from", "-", input="\n".join(lines)))
    assert "line 3" in json.dumps(finding(report, "probe.input-unread"))


def test_a_cut_snapshot_among_many_is_named_by_its_line():
    good = json.dumps(HEALTHY, separators=(",", ":"))
    done = preflight("--from", "-", input=f"{good}\n{good[:500]}\n{good}\n")
    assert (done.returncode, "stdin:2" in done.stderr) == (2, True)


def test_many_snapshots_are_gathered_in_their_order_and_the_first_bad_one_is_named():
    nodes = snapshots(300, odd=range(2, 300, 7), change=put("nvml/driver_version", "575.57.08"))
    first, second = (compare(nodes, "--format=json") for _ in range(2))
    assert first.stdout == second.stdout
    report = report_of(first)
    assert (report["host"], report["nodes_checked"]) == ("node01", 300)
    assert set(finding(report, "cluster.different-driver")["nodes"]) == {f"node{n:02}" for n in range(2, 300, 7)}
    for number in (140, 141, 250):
        nodes[number - 1]["host"] = number
    done = compare(nodes)
    assert (done.returncode, done.stderr) == (2, "ncclpreflight: stdin:140: /host should be text\n")


LAYOUTS = {
    "indented": lambda node: json.dumps(node, indent=2),
    "flush left": lambda node: json.dumps(node, indent=0),
    "sorted keys": lambda node: json.dumps(node, sort_keys=True),
    "labelled": lambda node: "\n".join(f"2: {line}" for line in json.dumps(node, indent="\t").splitlines()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_snapshot_in_another_layout_is_read_among_others(layout):
    one, two, three, four = snapshots(4, {3}, put("nvml/gpus/1/row_remap/failed", True))
    two["label"] = 'a "{" in a text \\'
    text = "\n".join([json.dumps(one), LAYOUTS[layout](two), LAYOUTS[layout](three), json.dumps(four)])
    report = report_of(preflight("--format", "json", "--from", "-", input=text))
    assert (report["nodes_checked"], alarms(report)) == (4, {"gpu.remap-failed": "fail"})


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("part", [slice(1, None), slice(2000, None), slice(-2, None), slice(1), slice(5), slice(-1)])
def test_a_part_of_a_snapshot_is_no_go(indent, part):
    good, cut = json.dumps(HEALTHY), json.dumps(HEALTHY, indent=indent)[part]
    for lines in ([good, cut], [cut, good]):
        done = preflight("--from", "-", input="\n".join(lines))
        assert (done.returncode, done.stdout, "stdin:" in done.stderr) == (2, "", True)


@pytest.mark.parametrize("kind", ["text", "brief", "sh", "dotenv", "slurm", "html"])
def test_a_finding_stands_under_its_own_nodes_name(kind):
    text = compare(snapshots(3, odd=[3], change=put("nvml/gpus/3/row_remap/failed", True)), "--format", kind).stdout
    lines = [line for line in text.splitlines() if "gpu.remap-failed" in line and "box gpu" not in line]
    assert lines and all("node03" in line and "node01" not in line for line in lines), text
    assert "NO-GO on node01" not in text and "host node01" not in text


def test_a_line_that_stands_for_unlike_faults_says_whose_it_shows():
    nodes = snapshots(3)
    put("nvml/gpus/3/row_remap/failed", True)(nodes[1])
    put("nvml/gpus/5/row_remap/failed", True)(nodes[2])
    assert "GPU 3" in (text := compare(nodes, "--format", "brief").stdout) and "That is on node02" in text


def test_nodes_that_draw_their_numbers_claim_none_wherever_they_meet(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text(
        "#!/bin/bash\n#SBATCH -N 2 --ntasks-per-node=1\n"
        "srun torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint $(head-node):29400 train.py\n"
    )
    lines = "".join(json.dumps(node, separators=(",", ":")) + "\n" for node in snapshots(2))
    done = preflight("--from", "-", "--format", "json", "--dry-run", "--", "sbatch", script, input=lines)
    assert "cluster.rank-claimed-twice" not in alarms(report_of(done))


@pytest.mark.parametrize("command", [["--from"], ["fleet"]])
def test_a_hosts_name_stays_text_in_the_line_to_paste(command):
    nodes = snapshots(4, odd=[3, 4], change=put("nvml/gpus/3/row_remap/failed", True))
    nodes[2]["host"], nodes[3]["host"] = "x$(reboot);", "node[01-02]"
    lines = "".join(json.dumps(node, separators=(",", ":")) + "\n" for node in nodes)
    assert preflight(*command, "-", input=lines).stdout.endswith(" --exclude='x$(reboot);'\n")


def test_a_price_that_is_not_every_nodes_says_whose_it_is():
    def evidence_with(slow):
        nodes = snapshots(2, slow, put("devices/adapters/*/ports/0/rate", 200))
        for node in nodes:
            node["environment"]["NCCL_IB_DISABLE"] = "1"
        return finding(report_of(compare(nodes, "--format=json")), "rdma.turned-off")["evidence"]

    assert evidence_with(slow=[]) == []
    assert evidence_with(slow=[2]) == ["these details are from node01"]
