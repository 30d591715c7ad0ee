"""Checks on hosts in network namespaces, each with its own output, as pods have."""

import json
from dataclasses import dataclass

from support.hosts import on_gpu_hosts, on_hosts

FUNCTIONS = r"""
cd {folder}
# pod HOST VARIABLES ARGUMENTS: starts a check there
pod() {{
  ( start=${{EPOCHREALTIME/./}}
    /run/on n$1 "$2 $0 --cluster --format json {options} $3" >$1.out 2>$1.err
    echo $? $(((${{EPOCHREALTIME/./}} - start) / 1000)) >$1.status ) &
}}
# trainer HOST NODE_RANK NODES [VARIABLES [ARGUMENTS]]: an init container of Kubeflow Trainer
trainer() {{
  pod $1 "PET_NNODES=$3 PET_NODE_RANK=$2 PET_MASTER_ADDR=n1 PET_MASTER_PORT=29500 $4" "--context init $5"
}}
sockets() {{ /run/on n1 "ss -Htn $1 'sport = 29500'"; }}
until_served() {{ for _ in $(seq 1000); do [ -n "$(sockets -l)" ] && break; sleep 0.02; done; }}
until_called_by() {{ for _ in $(seq 1000); do sockets | grep -q "10.77.0.$1:" && break; sleep 0.02; done; }}
"""


@dataclass
class Pod:
    status: int
    seconds: float
    out: str
    err: str

    @property
    def report(self):
        """With a COMMAND it is on stderr."""
        text = self.out if self.out.startswith("{") else self.err
        assert "{" in text, text
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


def run_pods(folder, count, script, options="--only cluster --cluster-timeout 30", node=None):
    """Returns each pod that the script started, by its host's number."""
    script = FUNCTIONS.format(folder=folder, options=options) + script + "\nwait"
    done = on_gpu_hosts(node, count, script) if node else on_hosts(count, script)
    assert done.returncode == 0, done.stderr
    pods = {}
    for path in sorted(folder.glob("*.status")):
        status, milliseconds = map(int, path.read_text().split())
        texts = [path.with_suffix(suffix).read_text() for suffix in (".out", ".err")]
        pods[int(path.stem)] = Pod(status, milliseconds / 1000, *texts)
    return pods


def statuses(pods):
    return [pod.status for pod in pods.values()]
