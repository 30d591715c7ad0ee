"""Runs on a simulated node: the sizes of the messages of five nodes with two ranks each, on a stand-in store."""

import json
import os
import subprocess

from cluster.stand_in_store import Store

from support import BINARY

store = Store()
shared = {
    "TORCHELASTIC_USE_AGENT_STORE": "True",
    "MASTER_ADDR": "127.0.0.1",
    "MASTER_PORT": str(store.server_address[1]),
}
ranks = []
for rank in range(10):
    own = {"RANK": str(rank), "LOCAL_RANK": str(rank % 2), "WORLD_SIZE": "10", "LOCAL_WORLD_SIZE": "2"}
    command = ["unshare", "--uts", "sh", "-c", f"hostname node{rank // 2:05}; exec {BINARY} --cluster"]
    ranks.append(subprocess.Popen(command, env=os.environ | shared | own, stdout=subprocess.DEVNULL))
for process in ranks:
    process.wait()
keys = {"a node's digest": "2/hello", "another rank's digest": "3/hello", "an order": "0/order-0"}
keys |= {"a node's results": "2/answer-0", "another rank's answer": "3/answer-0"}
print(json.dumps({what: len(store.values[f"/ncclpreflight/1/{key}".encode()]) for what, key in keys.items()}))
