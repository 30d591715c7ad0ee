"""How comparing snapshots and a real exchange grow with the job."""

import json
import re
import sys
import tempfile
from pathlib import Path

from bench.timing import measure, peak_mib, show

from support import BINARY, ROOT, finding, preflight, report_of
from support.hosts import on_hosts
from support.node import Node

HEALTHY = (ROOT / "examples/healthy-h200.json").read_text()


def snapshots(folder, count):
    path = Path(folder) / f"{count}.json"
    with path.open("w") as file:
        for number in range(count):
            node = HEALTHY.replace("node07", f"node{number:04}")
            file.write(node.replace("580.65.06", "575.57.08") if number == 321 else node)
    return [str(BINARY), "--format", "json", "--from", str(path)]


def comparing_snapshots():
    with tempfile.TemporaryDirectory() as folder:
        few, many = snapshots(folder, 500), snapshots(folder, 5000)
        assert finding(report_of(preflight(*many[1:])), "cluster.different-driver")["nodes"] == ["node0321"]
        small, large = measure([few, many], 3)
        show("5,000 snapshots, against 500", f"{large / small:.1f} ({large:.1f} s / {small:.2f} s)", "goal 12")
        show("Peak memory for 5,000", f"{peak_mib(many):.0f} MiB", "goal 256")


def a_real_exchange(hosts):
    """Connections are counted on a second network, which the launcher does not use."""
    count = """for n in $(seq $COUNT); do
      ip netns exec n$n nft 'table ip c { chain in { type filter hook input priority 0; iif data0 tcp flags == syn counter; }; }'
    done"""
    read = "for n in $(seq $COUNT); do ip netns exec n$n nft list ruleset; done >&2"
    check = 'mpi -x NCCL_SOCKET_IFNAME=data0 "$0" --cluster --only cluster --format json'
    done = on_hosts(hosts, f"second_network\n{count}\nTIMEFORMAT='took %R'; time {check}\n{read}")
    report = json.loads(done.stdout)
    assert (report["nodes_checked"], report["verdict"]) == (hosts, "pass"), report["findings"]
    most = max(map(int, re.findall(r"packets (\d+)", done.stderr)))
    show(
        f"{hosts} hosts under mpirun: most connections to one, and time",
        f"{most}, {re.search('took (.*)', done.stderr)[1]} s",
    )


def message_sizes():
    with tempfile.TemporaryDirectory() as folder:
        script = f"PYTHONPATH={ROOT}/tests {sys.executable} -B {ROOT}/tests/bench/message_sizes.py"
        sizes = json.loads(Node('base = "h200"', Path(folder)).shell(script, check=True).stdout)
    for what, size in sizes.items():
        show(f"Bytes in {what}", size)


comparing_snapshots()
message_sizes()
for size in (8, 64):
    a_real_exchange(size)
