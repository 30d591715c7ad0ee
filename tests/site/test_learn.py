"""`profile learn` on the snapshots of simulated nodes."""

import tomllib

import pytest

from support import preflight

PORT_DOWN = 'hca.mlx5_3.state = "down"'


def learn(*arguments):
    return preflight("profile", "learn", *arguments)


def test_the_majority_is_followed_and_the_rest_are_named(snapshot):
    odd = [snapshot("n1", PORT_DOWN), snapshot("n2", "gpu.7.present = false")]
    done = learn(*odd, "--from", *(snapshot(f"n{i}") for i in (3, 4, 5)))
    profile = tomllib.loads(done.stdout)
    assert (profile["network"]["adapters"], profile["gpu"]["count"]) == (8, 8)
    assert "gpu.count is 8 on 4 of 5 nodes; outvoted: 7 on n2\n" in done.stderr
    assert "rdma.port-down on n1: mlx5_3 is down" in done.stderr


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (PORT_DOWN, "rdma.port-down"),
        ("hca.mlx5_3.rate = 200", "rdma.slow-port"),
        ("hca.mlx5_3.present = false", "rdma.adapter-missing"),
        ("gpu.7.present = false", "gpu.missing"),
        ("gpu.7.present = false\npci.nvswitches = 0", "gpu.missing"),
        ("gpu.3.lost = true", "gpu.lost"),
        ("gpu.5.nvlinks_down = [4]", "topology.nvlink-down"),
        ("gpu.5.pcie_width = 8", "topology.pcie-link-degraded"),
        ("pci.nvswitches = 3", "topology.nvswitch-missing"),
    ],
)
def test_a_fault_is_learned_only_when_asked(snapshot, fault, check):
    done = learn(snapshot("n1", fault))
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{check} on n1: " in done.stderr and "--allow-faults" in done.stderr
    assert "gpu" in tomllib.loads(learn("--allow-faults", snapshot("n1", fault)).stdout)


def test_a_fault_of_the_majority_is_refused_too(snapshot):
    nodes = [snapshot("n1"), snapshot("n2", PORT_DOWN), snapshot("n3", PORT_DOWN)]
    done = learn(*nodes)
    assert (done.returncode, "rdma.port-down on n[2-3]: " in done.stderr) == (2, True)
    assert tomllib.loads(learn("--allow-faults", *nodes).stdout)["network"]["adapters"] == 7


def test_a_waiver_does_not_make_a_fault_normal(site):
    text = '[[waiver]]\nfinding = "rdma.port-down"\nhosts = "*"\nreason = "later"\nuntil = 2999-01-01'
    assert "rdma.port-down on node07" in site(text, PORT_DOWN).preflight("profile", "learn").stderr


@pytest.mark.parametrize("base", ["a100", "aws-p5", "b200", "b200-roce", "gb200", "gb300", "h100-roce", "pcie-2gpu"])
def test_a_sound_node_is_learned_without_a_word(snapshot, base):
    done = learn(snapshot("n1", base=base))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_tie_and_a_mix_of_kinds_are_refused(snapshot):
    tie = learn(snapshot("n1"), snapshot("n2", PORT_DOWN))
    assert (tie.returncode, "no majority for network.adapters: 7 on n2; 8 on n1." in tie.stderr) == (2, True)
    mix = learn(snapshot("n1"), snapshot("n2"), snapshot("a1", base="a100"))
    assert (mix.returncode, "different kinds" in mix.stderr, "H200 on n[1-2]" in mix.stderr) == (2, True, True)


def test_a_node_without_gpus_is_named_and_has_no_say(snapshot):
    done = learn(snapshot("login", base="cpu"), snapshot("n1"))
    assert (done.returncode, "nothing can be learned from login: " in done.stderr) == (0, True)
    assert learn(snapshot("login", base="cpu")).returncode == 2


def test_the_option_belongs_to_learning():
    assert "--allow-faults goes with profile learn" in preflight("--allow-faults").stderr
