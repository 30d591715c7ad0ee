"""--cluster where the first node serves the exchange: init containers, and lines that name their meeting point."""

import sys
from pathlib import Path

import pytest
from cluster.pods import run_pods, statuses

from support import alarms, finding, preflight, status

SHORT = "--only cluster --cluster-timeout 2"
GANG = r"""
mkdir gang; printf 0 >gang/expected_count; printf 29500 >gang/master_port; : >gang/peers; : >gang/master_addr
member() { pod $1 "GANG_CONFIG_DIR=$PWD/gang GANG_ID=volcano-ml-train POD_NAME=$2 $3" '--context init'; }
fill() { printf $1 >gang/expected_count; printf 10.77.0.1 >gang/master_addr; printf "$2" >gang/new; mv gang/new gang/peers; }
"""


def message(pod, check):
    return finding(pod.report, check)["message"]


def assert_all_go(pods, count):
    assert statuses(pods) == [0] * count, [pod.out + pod.err for pod in pods.values()]
    for pod in pods.values():
        assert (alarms(pod.report), status(pod.report, "cluster.path-broken")) == ({}, "passed")


def test_trainers_init_containers_meet_and_each_shows_the_verdict(tmp_path):
    assert_all_go(run_pods(tmp_path, 3, "trainer 2 1 3; trainer 3 2 3; sleep 0.3; trainer 1 0 3"), 3)


def test_a_job_of_one_pod_waits_for_no_name(tmp_path):
    assert statuses(run_pods(tmp_path, 1, "trainer 1 0 1 PET_MASTER_ADDR=train-node-0-0.train")) == [0]


def test_a_name_that_resolves_late_raises_no_alarm(node, tmp_path):
    script = """for i in 1 2; do trainer $i $((i - 1)) 2 PET_MASTER_ADDR=train-node-0-0.train; done
    sleep 2; echo 10.77.0.1 train-node-0-0.train >>/etc/hosts"""
    pods = run_pods(tmp_path, 2, script, "--strict --only cluster,socket", node('base = "h200"'))
    assert_all_go(pods, 2)
    assert status(pods[2].report, "socket.rendezvous-unreachable") == "passed"


def test_a_broken_path_stops_every_pod_and_each_says_why(tmp_path):
    script = """ip -n n2 route add unreachable 10.77.0.3; for i in 1 2 3; do
    trainer $i $((i - 1)) 3 '' "--fail-exit node=10,job=11 --output brief=$PWD/$i.brief"; done"""
    pods = run_pods(tmp_path, 3, script, "--only cluster --cluster-timeout 10")
    assert statuses(pods) in ([10] * 3, [11] * 3)
    reasons = {(tmp_path / f"{i}.brief").read_text().splitlines()[0] for i in pods}
    assert len(reasons) == 1 and reasons.pop().startswith("NO-GO cluster.path-broken on n[2-3]")


def test_an_init_container_tries_the_interface_that_it_is_given(tmp_path):
    script = """second_network; ip -n n2 route add unreachable 10.77.0.3
    for i in 1 2 3; do trainer $i $((i - 1)) 3 NCCL_SOCKET_IFNAME=data0; done"""
    assert_all_go(run_pods(tmp_path, 3, script), 3)


def test_a_missing_peer_is_named_inside_the_deadline(tmp_path):
    pods = run_pods(tmp_path, 3, "trainer 1 0 3; trainer 3 2 3", "--only cluster --cluster-timeout 4")
    assert statuses(pods) == [1, 1]
    for pod in pods.values():
        assert finding(pod.report, "cluster.missing-rank")["nodes"] == ["rank 1"] and pod.seconds < 4 + 2


@pytest.mark.parametrize(
    "address, reason",
    [("n1", "node 0 does not answer at port 29500 of n1"), ("train-0.train", "train-0.train, does not resolve")],
)
def test_a_missing_first_pod_is_named_inside_the_deadline(tmp_path, address, reason):
    (pod,) = run_pods(tmp_path, 2, f"trainer 2 1 2 PET_MASTER_ADDR={address}", SHORT).values()
    assert pod.status == 1 and reason in message(pod, "cluster.exchange-failed") and pod.seconds < 2 + 2


GIVES_UP = "trainer 1 0 3; until_served; trainer 2 1 3 '' '--cluster-timeout 0.5'; wait $!"


def test_a_pod_that_starts_again_takes_its_place_and_is_waited_for(tmp_path):
    """The second time it is slow, so it is the last to ask for the verdict."""
    slowly = "strace -f -o /dev/null -e trace=sendto -e inject=sendto:delay_enter=100ms"
    script = f"{GIVES_UP}; trainer 2 1 3 '{slowly}'; until_called_by 2; trainer 3 2 3"
    assert_all_go(run_pods(tmp_path, 3, script), 3)


def test_a_pod_that_gave_up_is_waited_for_though_all_others_have_come(tmp_path):
    script = f"{GIVES_UP}; trainer 3 2 3; until_called_by 3; sleep 0.5; trainer 2 1 3"
    assert_all_go(run_pods(tmp_path, 3, script), 3)


def test_a_pod_that_gave_up_for_good_is_missing_and_blames_no_path(tmp_path):
    pods = run_pods(tmp_path, 3, f"{GIVES_UP}; trainer 3 2 3", "--only cluster --cluster-timeout 8")
    for pod in pods[1], pods[3]:
        assert alarms(pod.report) == {"cluster.missing-rank": "fail"}
        assert finding(pod.report, "cluster.missing-rank")["nodes"] == ["rank 1"]


def test_a_gang_is_waited_for_until_its_files_are_whole(tmp_path):
    script = rf"""{GANG} member 1 a; member 2 b; member 3 c
    sleep 0.3; fill 3 'b;10.77.0.2;0'; sleep 0.3; fill 3 'a;10.77.0.1;0\r\nb;10.77.0.2;1;preflight\r\nc;10.77.0.3;2;\r\n'"""
    assert_all_go(run_pods(tmp_path, 3, script), 3)


def test_a_gang_of_several_pods_has_its_network_judged(node, tmp_path):
    script = rf"{GANG} fill 2 'a;10.77.0.1;0\nb;10.77.0.2;1'; member 1 a; member 2 b"
    pods = run_pods(tmp_path, 2, script, "", node('base = "h200"\nhcas = {state = "down", phys_state = "polling"}'))
    for pod in pods.values():
        assert (pod.report["plan"]["nodes"], "rdma.port-down" in alarms(pod.report)) == (2, True)


def test_a_gang_that_never_fills_is_a_no_go_within_nvsentinels_time(tmp_path):
    script = f"{GANG} fill 2 'a;10.77.0.1;0'; member 1 a GANG_TIMEOUT_SECONDS=1"
    (pod,) = run_pods(tmp_path, 1, script, "--only cluster").values()
    assert pod.status == 1 and "lists 1 of 2 pods" in message(pod, "cluster.exchange-failed") and pod.seconds < 1 + 2


def test_a_pod_that_nvsentinel_puts_in_no_gang_is_checked_alone(node):
    case = 'base = "h200"\ncontainer = true\nenv.PLATFORM_CONNECTOR_SOCKET = "unix:///var/run/nvsentinel.sock"\n'
    sound, broken = (node(case + more).preflight("--context=init", "--cluster") for more in ("", "gpu.3.lost = true"))
    assert (sound.returncode, broken.returncode) == (0, 1) and "checked alone" in sound.stderr


def test_only_the_gangs_own_pods_are_taken(tmp_path):
    script = rf"""{GANG} fill 2 'a;10.77.0.1;0\nb;10.77.0.2;1'; member 1 a; until_served
    export NCCLPREFLIGHT_CLUSTER_TIMEOUT=0.5; member 3 b; one=$!; member 2 b GANG_ID=another; wait $one $!
    for end in out err status; do mv 2.$end 4.$end; done; unset NCCLPREFLIGHT_CLUSTER_TIMEOUT; member 2 b"""
    pods = run_pods(tmp_path, 3, script, "--only cluster")
    assert statuses(pods) == [0, 0, 1, 1]
    assert "10.77.0.3, is not among the gang's peers" in message(pods[3], "cluster.exchange-failed")
    assert "another gang" in message(pods[4], "cluster.exchange-failed")


def test_another_jobs_nodes_are_turned_away_and_spoil_nothing(tmp_path):
    script = """export NCCLPREFLIGHT_CLUSTER_TOKEN=hunter2; trainer 1 0 2; until_served
    trainer 3 1 2 NCCLPREFLIGHT_CLUSTER_TOKEN=guess '--cluster-timeout 0.5'; one=$!
    trainer 4 1 3 '' '--cluster-timeout 0.5'; wait $one $!; trainer 2 1 2"""
    pods = run_pods(tmp_path, 4, script)
    assert statuses(pods) == [0, 0, 1, 1]
    assert "NCCLPREFLIGHT_CLUSTER_TOKEN" in message(pods[3], "cluster.exchange-failed")
    assert "the job there has 2 nodes" in message(pods[4], "cluster.exchange-failed")
    assert not any("hunter2" in pod.out + pod.err for pod in pods.values())


def test_two_nodes_that_both_think_that_they_are_the_first(tmp_path):
    pods = run_pods(tmp_path, 2, "trainer 1 0 2; until_served; trainer 2 0 2", SHORT)
    assert statuses(pods) == [1, 1]
    assert "cluster.rank-claimed-twice" in alarms(pods[1].report)
    assert "another node has node rank 0 too" in message(pods[2], "cluster.exchange-failed")


def test_strangers_neither_hang_nor_crash_it(tmp_path):
    script = f"""trainer 1 0 2; first=$!; until_served
    /run/on n3 'exec {sys.executable} {Path(__file__).with_name("stranger.py")} 2' >stranger 2>&1 & stranger=$!
    until [ -s stranger ]; do sleep 0.02; done; trainer 2 1 2; wait $first $!; kill $stranger"""
    pods = run_pods(tmp_path, 3, script)
    assert (tmp_path / "stranger").read_text() == "ready\n"
    assert_all_go(pods, 2)


def test_it_listens_only_at_the_meeting_address_and_leaves_nothing_on_the_port(tmp_path):
    script = """second_network; trainer 1 0 2; until_served; sockets -l >during; trainer 2 1 2; wait
    sockets -a >after"""
    assert statuses(run_pods(tmp_path, 2, script)) == [0, 0]
    assert [line.split()[3] for line in (tmp_path / "during").read_text().splitlines()] == ["10.77.0.1:29500"]
    assert (tmp_path / "after").read_text() == ""


def test_the_port_is_closed_before_any_command_starts(tmp_path):
    """Only the second node's COMMAND calls. The first node's binds as a program does that knows no SO_REUSEADDR."""
    (tmp_path / "job.py").write_text("""import os, socket
own = socket.socket()
print(own.bind(("", 29500)) if os.environ["PET_NODE_RANK"] == "0" else os.strerror(own.connect_ex(("n1", 29500))))""")
    script = f"for i in 1 2; do trainer $i $((i - 1)) 2 '' '-- {sys.executable} job.py'; done"
    assert [pod.out for pod in run_pods(tmp_path, 2, script).values()] == ["None\n", "Connection refused\n"]


def test_a_first_node_whose_name_is_loopback_on_itself_is_still_reached(tmp_path):
    script = "sed 's/10.77.0.1 /127.0.1.1 /' /etc/hosts >/run/hosts.n1; trainer 1 0 2; trainer 2 1 2"
    assert statuses(run_pods(tmp_path, 2, script)) == [0, 0]


@pytest.mark.parametrize(
    "line, port",
    [
        ("-- torchrun --nnodes 2 --node-rank $rank --master-addr n1 --master-port 2950 train.py", 2950),
        ("-- torchrun --nnodes 2 --node-rank $rank --rdzv-backend c10d --rdzv-endpoint n1:2940 train.py", 2940),
        ("-- vllm serve model -tp 2 --nnodes 2 --node-rank $rank --master-addr 10.77.0.1", 29501),
        ("-- python3 -m sglang.launch_server --tp 2 --nnodes 2 --node-rank $rank --dist-init-addr n1:2000", 2000),
    ],
)
def test_a_line_that_names_its_meeting_point_needs_no_pmix(tmp_path, line, port):
    script = f"""rank=0; pod 1 '' "--dry-run {line}"
    for _ in $(seq 500); do /run/on n1 'ss -Hltn' | grep -q ':{port} ' && touch seen && break; sleep 0.02; done
    rank=1; pod 2 NCCL_ALGO=Ring "--dry-run {line}" """
    pods = run_pods(tmp_path, 2, script)
    assert (statuses(pods), (tmp_path / "seen").exists()) == ([1, 1], True)
    assert alarms(pods[1].report) == alarms(pods[2].report) == {"cluster.different-variables": "fail"}


def test_a_leader_worker_set_needs_only_its_variables(tmp_path):
    script = 'for i in 1 2; do pod $i "LWS_LEADER_ADDRESS=n1 LWS_GROUP_SIZE=2 LWS_WORKER_INDEX=$((i - 1))"; done'
    pods = run_pods(tmp_path, 2, script)
    assert_all_go(pods, 2)
    assert pods[2].report["plan"]["nodes"] == 2


@pytest.mark.parametrize(
    "line, reason",
    [
        ("torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1 t.py", "nothing gives this node's rank"),
        ("torchrun --nnodes 1:4 --node-rank 0 --master-addr 127.0.0.1 t.py", "the number of nodes is a range"),
        ("torchrun --nnodes 2 --node-rank 2 --master-addr 127.0.0.1 t.py", "--node-rank=2 lies outside --nnodes=2"),
        ("torchrun --nnodes 2 t.py", "nothing names a meeting point"),
    ],
)
def test_a_line_that_cannot_serve_is_told_what_it_lacks(line, reason):
    done = preflight("--cluster", "--only", "cluster", "--dry-run", "--", *line.split())
    assert done.returncode == 2 and reason in done.stderr
