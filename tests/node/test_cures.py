"""The copies between GPUs and the ladder of cures, on stand-ins that fail only on the path that a cure turns off."""

import re

import pytest

from support import BUILD, alarms, finding, preflight, report_of, status

# Two switches with two GPUs each. The level makes the plan the same on every CPU.
PCIE = 'base = "pcie-2gpu"\ngpus.count = 4\npci.gpus_per_switch = 2\ncpu.numa_nodes = 1\nenv.NCCL_P2P_LEVEL = "SYS"'
HGX = 'base = "h200"'
OVER_ADAPTERS = HGX + '\nenv.NCCL_P2P_DISABLE = "1"\nenv.NCCL_SHM_DISABLE = "1"'
HANG, ERROR = "ncclGroupEnd hang", "ncclCommInitAll error"
ALL_REDUCE, COPY, UNTRIED = "live.nccl-all-reduce", "live.peer-copy", "topology.p2p-untried"


class Trials:
    def __init__(self, node, folder):
        self.make_node, self.folder = node, folder
        (folder / "small.toml").write_text("[gpu]\nall_reduce_mib = 1\nbusbw_floor = 0\n")
        self.options = ["--live", "--timeout", "2", "--profile", folder / "small.toml"]

    def node(self, case, fault="", path="", **variables):
        variables |= {"LD_LIBRARY_PATH": BUILD / "tests/fake_nccl", "FAKE_NCCL": fault}
        variables |= {"FAKE_NCCL_PATH": path} if path else {}
        variables |= {"SIMNODE_TRACE": self.folder / "trace", "SIMNODE_BUSY_UNTIL": self.folder / "busy"}
        return self.make_node("\n".join([case, *(f'env.{name} = "{value}"' for name, value in variables.items())]))

    def report(self, case, fault="", path="", more=("--nnodes", "1"), **variables):
        return self.node(case, fault, path, **variables).report(*self.options, *more)

    def calls(self, name):
        return (self.folder / "trace").read_text().split().count(name)


@pytest.fixture
def trials(node, tmp_path):
    return Trials(node, tmp_path)


def failed_cures(found):
    return re.findall(r"with (NCCL_\w+=\w+) the all-reduce", "\n".join(found["evidence"]))


def ids(report):
    return [found["id"] for found in report["findings"]]


def test_a_sound_node_copies_each_way_between_each_pair_and_tries_no_cure(trials):
    assert UNTRIED in ids(trials.node(PCIE).report("--nnodes", "1"))
    report = trials.report(PCIE)
    assert (alarms(report), status(report, COPY), UNTRIED in ids(report)) == ({}, "passed", False)
    assert (trials.calls("cuMemcpyPeer"), trials.calls("ncclCommInit")) == (4 * 3, 4)
    assert trials.calls("cuCtxEnablePeerAccess") == trials.calls("cuCtxDisablePeerAccess")


@pytest.mark.parametrize(
    ("case", "fault", "path", "cure", "failed"),
    [
        (PCIE, HANG, "PHB", "NCCL_P2P_LEVEL=PIX", []),
        (PCIE, "corrupt", "PIX", "NCCL_P2P_LEVEL=NVL", ["NCCL_P2P_LEVEL=PIX"]),
        (
            PCIE,
            ERROR,
            "cumem",
            "NCCL_CUMEM_ENABLE=0",
            ["NCCL_P2P_LEVEL=PIX", "NCCL_P2P_LEVEL=NVL", "NCCL_P2P_DISABLE=1"],
        ),
        (HGX, "ncclGroupEnd crash", "nvls", "NCCL_NVLS_ENABLE=0", ["NCCL_CUMEM_ENABLE=0"]),
        (HGX, "corrupt", "NVL", "NCCL_P2P_DISABLE=1", ["NCCL_CUMEM_ENABLE=0", "NCCL_NVLS_ENABLE=0"]),
        (OVER_ADAPTERS, "corrupt", "gpudirect", "NCCL_NET_GDR_LEVEL=LOC", ["NCCL_CUMEM_ENABLE=0"]),
    ],
    ids=["far-p2p", "near-p2p", "cumem", "nvls", "nvlink", "gpudirect"],
)
def test_the_first_cure_that_works_is_recommended_as_tried(trials, case, fault, path, cure, failed):
    report = trials.report(case, fault, path)
    found = finding(report, ALL_REDUCE)
    name, value = cure.split("=")
    assert (report["go"], report["env"]["set"].get(name), failed_cures(found)) == (False, value, failed)
    assert re.search(rf"Tried with {cure}, the all-reduce worked, at busbw [\d.]+ GB/s", found["message"])
    assert "The lasting repair" in found["fix"]


def test_nothing_is_advised_if_no_cure_works(trials):
    report = trials.report(PCIE, "corrupt")
    assert (report["env"]["set"], len(failed_cures(finding(report, ALL_REDUCE)))) == ({}, 4)


@pytest.mark.parametrize(("fault", "words"), [("corrupt", "1 wrong byte"), ("drop", "wrong bytes"), ("hang", "hung")])
def test_a_bad_pair_is_named_even_if_no_ring_crosses_it(trials, fault, words):
    report = trials.report(PCIE, SIMNODE_PEER_COPY=f"{fault} 3 1")
    found = finding(report, COPY)
    assert (alarms(report), found["owner"]) == ({COPY: "fail"}, "node")
    assert "from GPU 3 to GPU 1" in found["message"] and words in found["message"]
    assert report["env"]["set"] == {"NCCL_P2P_LEVEL": "PIX"}


def test_a_cure_that_keeps_a_bad_pair_on_p2p_is_not_even_tried(trials):
    report = trials.report(PCIE, SIMNODE_PEER_COPY="corrupt 0 1")
    assert (report["env"]["set"], trials.calls("ncclCommInit")) == ({"NCCL_P2P_LEVEL": "NVL"}, 2 * 4)


def test_a_job_that_is_already_cured_stays_off_the_broken_path_and_keeps_its_cure(trials):
    report = trials.report(PCIE, HANG, "PIX", SIMNODE_PEER_COPY="hang 0 1", NCCL_P2P_DISABLE=1)
    assert (alarms(report), report["env"]["unset"], trials.calls("cuCtxEnablePeerAccess")) == ({}, [], 0)
    assert "unset" not in finding(report, "env.slow-switch")["fix"]


def test_the_ladder_stops_after_a_hang_that_leaves_a_gpu_busy(trials):
    report = trials.report(PCIE, HANG, "PHB", FAKE_NCCL_HOLDS=600)
    assert finding(report, ALL_REDUCE)["evidence"] == ["no cure was tried: GPU 0 stayed busy after the hang"]
    assert (report["env"]["set"], trials.calls("ncclCommInit")) == ({}, 4)


def test_the_ladder_waits_for_gpus_that_come_free(trials):
    assert trials.report(PCIE, HANG, "PHB", FAKE_NCCL_HOLDS=4)["env"]["set"] == {"NCCL_P2P_LEVEL": "PIX"}


def test_apply_starts_the_job_with_the_tried_cure_and_says_why(trials):
    job = ["--nnodes", "1", "--apply", "--", "printenv", "NCCL_P2P_DISABLE"]
    done = trials.node(HGX, "corrupt", "NVL").preflight(*trials.options, *job)
    assert (done.returncode, done.stdout) == (0, "1\n"), done.stderr
    assert "Tried with NCCL_P2P_DISABLE=1" in " ".join(done.stderr.split()) and "unset" not in done.stderr


@pytest.mark.parametrize(
    "more",
    [
        ["--nnodes", "2"],
        ["--nnodes", "1", "--keep", "NCCL_P2P_DISABLE"],
        ["--nnodes", "1", "--", "env", "NCCL_P2P_DISABLE=0"],
    ],
    ids=["other-nodes", "kept", "set-by-command"],
)
def test_apply_keeps_to_its_rules(trials, more):
    job = [*more, *([] if "--" in more else ["--"]), "echo", "started"]
    done = trials.node(HGX, "corrupt", "NVL").preflight(*trials.options, "--apply", *job)
    assert (done.returncode, done.stdout) == (1, "")


def test_a_snapshot_keeps_the_tried_cure(trials, tmp_path):
    snapshot = trials.node(HGX, "corrupt", "NVL").preflight("snapshot", "--nnodes", "1", *trials.options, check=True)
    (tmp_path / "node.json").write_text(snapshot.stdout)
    assert report_of(preflight("--format", "json", "--from", tmp_path / "node.json"))["env"]["set"] == {
        "NCCL_P2P_DISABLE": "1"
    }
