"""Against real verbs: Soft-RoCE in a virtual machine. Each verdict is compared with what a real ping-pong does."""

import json
import os

import pytest

from support import BINARY, BUILD, ROOT, alarms, run, status

GUEST = r"""
user="setpriv --reuid=65534 --regid=65534 --clear-groups"
with_cap="--inh-caps=+ipc_lock --ambient-caps=+ipc_lock"
cp BINARY /mnt/ncclpreflight; cd /mnt; hostname guest; export HOME=/mnt
# situation NAME PREFIX...: our report, then whether a ping-pong of 1 MiB works on the GID that we predict
situation() {
  local name=$1; shift
  local report=$("$@" ./ncclpreflight --format json --nnodes 2 --nproc-per-node 1 --live --only rdma,limits.memlock 2>/dev/null | tr -d ' \n')
  local gid=$(grep -o '"gids":{"rxe0:1":[0-9]*' <<<"$report" | grep -o '[0-9]*$')
  local try=("$@" timeout 20 ibv_rc_pingpong -d rxe0 -g "${gid:-1}" -s 1048576 -n 1 -p $((port += 1)))
  "${try[@]}" >/dev/null 2>&1 & local server=$!
  until grep -q ":$(printf %04X $port) .* 0A " /proc/net/tcp /proc/net/tcp6 || ! kill -0 $server 2>/dev/null; do sleep 0.1; done
  "${try[@]}" 127.0.0.1 >/dev/null 2>&1; local failed=$?; wait $server
  echo "RESULT $name $failed $report"
}
port=19000
situation healthy prlimit --memlock=unlimited $user
situation small-memlock prlimit --memlock=65536 $user
situation small-memlock-with-capability prlimit --memlock=65536 $user $with_cap
situation root-in-user-namespace prlimit --memlock=65536 unshare --map-root-user
# Two ranks that stand for two nodes write to each other; `$1` is said on the second.
ring() {
  mpirun --allow-run-as-root --oversubscribe -np 2 unshare --uts bash -c \
    "hostname n\$PMIX_RANK; export OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1; [ \$PMIX_RANK = 1 ] && $1
     exec ./ncclpreflight --cluster --live --only cluster.rdma-path-broken --format json" 2>/dev/null | tr -d ' \n'
}
echo "RESULT ring 0 $(ring true)"
echo "RESULT ring-with-unlike-gids 1 $(ring 'export NCCL_IB_GID_INDEX=0')"
ip addr add 10.79.0.1/24 dev eth0; ip addr del 10.78.0.1/24 dev eth0; sleep 1
situation table-with-a-hole env
situation index-of-the-hole env NCCL_IB_GID_INDEX=1
mv /dev/infiniband /dev/hidden
situation no-device-node env
mv /dev/hidden /dev/infiniband; ip link set peer0 down; sleep 2
situation cable-pulled env
"""


@pytest.fixture(scope="module")
def situations(tmp_path_factory):
    script = tmp_path_factory.mktemp("guest") / "job"
    script.write_text(GUEST.replace("BINARY", str(BINARY)))
    done = run(
        ROOT / "tests/real/softroce-vm.sh", script, env=os.environ | {"CACHE": str(BUILD / "full/vm")}, timeout=900
    )
    rows = [line.split(" ", 3) for line in done.stdout.splitlines() if line.startswith("RESULT ")]
    assert len(rows) == 10, done.stdout + done.stderr
    return {name: (failed == "0", json.loads(report)) for _, name, failed, report in rows}


@pytest.mark.parametrize("name", ["healthy", "small-memlock-with-capability", "table-with-a-hole"])
def test_where_a_ping_pong_works_we_are_quiet_and_our_write_arrives(situations, name):
    works, report = situations[name]
    assert (works, alarms(report), status(report, "live.rdma-write")) == (True, {}, "passed")


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("small-memlock", "limits.memlock"),
        ("root-in-user-namespace", "limits.memlock"),
        ("index-of-the-hole", "rdma.bad-gid"),
        ("no-device-node", "rdma.device-inaccessible"),
        ("cable-pulled", "rdma.port-down"),
    ],
)
def test_where_a_ping_pong_fails_we_name_the_cause(situations, name, check):
    works, report = situations[name]
    assert (works, list(alarms(report))) == (False, [check])


def test_the_gid_follows_the_address_past_the_hole(situations):
    gids = [situations[name][1]["plan"]["network"]["gids"]["rxe0:1"] for name in ("healthy", "table-with-a-hole")]
    assert gids == [1, 2]


def test_an_rdma_write_between_two_ranks(situations):
    assert status(situations["ring"][1], "cluster.rdma-path-broken") == "passed"
    assert alarms(situations["ring-with-unlike-gids"][1]) == {"cluster.rdma-path-broken": "fail"}
