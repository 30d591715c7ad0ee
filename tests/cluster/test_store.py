"""--cluster through a stand-in for torchrun's store, with ranks that misbehave. All is on loopback."""

import json
import subprocess
import time

import pytest
from cluster.stand_in_store import Store

from support import BINARY, PLAIN_ENV, alarms, finding, preflight


@pytest.fixture
def store():
    with Store() as server:
        yield server
        server.shutdown()


def worker_variables(store, rank, size):
    numbers = {"RANK": rank, "LOCAL_RANK": 0, "WORLD_SIZE": size, "MASTER_PORT": store.server_address[1]}
    fixed = {"TORCHELASTIC_USE_AGENT_STORE": "True", "MASTER_ADDR": "127.0.0.1", "NCCL_SOCKET_IFNAME": "lo"}
    return fixed | {name: str(value) for name, value in numbers.items()}


def start(store, rank, size=3, **variables):
    command = [BINARY, "--cluster", "--cluster-timeout", "4", "--only", "cluster", "--format", "json"]
    env = PLAIN_ENV | worker_variables(store, rank, size) | variables
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)


def finish(ranks):
    """The first one's report, and every exit status."""
    outputs = [rank.communicate(timeout=30)[0] for rank in ranks]
    assert outputs[1:] == [""] * (len(ranks) - 1)
    return json.loads(outputs[0]), [rank.returncode for rank in ranks]


def test_only_rank_0_reads_the_digests_and_prints(store):
    report, statuses = finish([start(store, rank, 6) for rank in range(6)])
    assert (alarms(report), statuses) == ({}, [0] * 6)
    assert len({reader for reader, key in store.reads if key.endswith("/hello")}) == 1


def test_a_rank_that_is_a_little_late_is_waited_for(store):
    ranks = [start(store, 2), start(store, 1)]
    time.sleep(1)
    assert finish([start(store, 0), *ranks])[1] == [0, 0, 0]


def test_a_rank_that_is_killed_after_its_digest_is_named(store):
    victim = start(store, 1)
    first = start(store, 0)
    while not any(key.endswith(b"/1/hello") for key in list(store.values)):
        time.sleep(0.01)
    victim.kill()
    victim.communicate()
    report, statuses = finish([first, start(store, 2)])
    assert (finding(report, "cluster.missing-rank")["nodes"], statuses) == (["rank 1"], [1, 1])


def test_a_rank_that_comes_after_the_verdict_does_not_go(store):
    report, statuses = finish([start(store, 0), start(store, 1)])
    assert (finding(report, "cluster.missing-rank")["nodes"], statuses) == (["rank 2"], [1, 1])
    assert finish([start(store, 2)])[1] == [1]


def test_a_restart_reads_no_stale_key(store):
    assert finish([start(store, rank) for rank in range(3)])[1] == [0, 0, 0]
    followers = [start(store, rank) for rank in (1, 2)]
    time.sleep(0.5)
    assert [rank.poll() for rank in followers] == [None, None]
    assert finish([start(store, 0), *followers])[1] == [0, 0, 0]


def test_two_processes_with_one_rank(store):
    ranks = [start(store, 0), start(store, 1), start(store, 1)]
    report, statuses = finish(ranks)
    assert alarms(report) == {"cluster.rank-claimed-twice": "fail", "cluster.missing-rank": "fail"}
    assert statuses == [1, 1, 1]


@pytest.mark.parametrize(
    "rubbish",
    [
        b"\xff\x00rubbish",
        b"[" * 1000,
        b'{"protocol":1,"body":{"host":7}}',
        b'{"protocol":2,"body":{}}',
        b" " * (17 << 20),
    ],
    ids=["bytes", "deep", "wrong-kind", "other-release", "oversized"],
)
def test_rubbish_from_a_peer_is_a_finding(store, rubbish):
    store.tamper = lambda key, value: rubbish if key.endswith("/2/hello") else value
    report, statuses = finish([start(store, rank) for rank in range(3)])
    assert (alarms(report), statuses) == ({"cluster.bad-message": "fail"}, [1, 1, 1])
    assert finding(report, "cluster.bad-message")["nodes"] == ["rank 2"]


def test_no_peer_can_set_an_arbitrary_variable(store):
    order = b'{"protocol":1,"body":{"kind":"apply","changes":{"set":{"LD_PRELOAD":"/x"}}}}'
    store.tamper = lambda key, value: order if key.endswith("/order-0") else value
    leader, follower = start(store, 0, 2), start(store, 1, 2)
    assert alarms(json.loads(follower.communicate()[0])) == {"cluster.exchange-failed": "fail"}
    assert (finish([leader])[1], follower.returncode) == ([1], 1)


def test_a_store_that_is_gone_is_a_no_go(store):
    store.shutdown()
    store.server_close()
    report, statuses = finish([start(store, 1)])
    assert (alarms(report), statuses) == ({"cluster.exchange-failed": "fail"}, [1])


def test_without_pmix_the_user_is_told_where_the_tool_goes():
    done = preflight("--cluster", "--live", "--", "torchrun", "--nnodes=2", "-m", "train", "--token", "hunter2")
    assert (done.returncode, "hunter2" in done.stderr) == (2, False)
    assert "torchrun ... --no-python ncclpreflight --cluster -- python" in done.stderr
