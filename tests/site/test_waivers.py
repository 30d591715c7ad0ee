"""Waivers in the site's file, on simulated nodes."""

import datetime
import json

import pytest

from support import ROOT, alarms, finding, report_of
from support.hosts import on_hosts

PORT_DOWN = 'hca.mlx5_3.state = "down"'
PROFILE = 'profile = "dgx-h200"\n'


def waiver(**changes):
    """A value of None leaves its key out."""
    keys = {
        "finding": '"rdma.port-down"',
        "subject": '"mlx5_3"',
        "hosts": '"node[01-16]"',
        "reason": '"cable on order"',
        "until": "2999-03-31",
    }
    return "[[waiver]]\n" + "".join(f"{key} = {value}\n" for key, value in (keys | changes).items() if value)


def waived(report):
    return [(entry["id"], entry.get("nodes")) for entry in report["waived"]]


def test_a_waived_fault_is_shown_and_drains_nothing(site, tmp_path):
    outputs = [f"--output={name}={tmp_path / name}" for name in ("json", "brief", "sh")]
    done = site(PROFILE + waiver(), PORT_DOWN).preflight("--context", "prolog", *outputs)
    report = json.loads((tmp_path / "json").read_text())
    assert (done.returncode, report["verdict"], alarms(report)) == (0, "pass", {})
    assert [(w["id"], w["severity"], w["reason"], w["until"]) for w in report["waived"]] == [
        ("rdma.port-down", "fail", "cable on order", "2999-03-31")
    ]
    for words in ("1 waived", "WAIVED rdma.port-down (node)\n  mlx5_3 is down", "until 2999-03-31: cable on order"):
        assert words in done.stdout
    for name in ("brief", "sh"):
        assert "WAIVED rdma.port-down until 2999-03-31 (cable on order)" in (tmp_path / name).read_text()


def test_it_comes_back_after_its_last_day_in_any_time_zone(site):
    yesterday = datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days=1)
    node = site(PROFILE + waiver(until=str(yesterday)), PORT_DOWN + '\nenv.TZ = "XXX24"')
    done = node.preflight("--context", "prolog", "--format", "brief")
    assert (done.returncode, f"Its waiver ended on {yesterday}." in done.stdout) == (1, True), done.stdout


def test_no_option_of_the_users_cancels_it(site):
    options = ["--skip shm", "--skip rdma", "--only rdma", "--require rdma.port-down", "--strict", "--profile h200"]
    lines = [f'"$0" {option}' for option in options] + ['NCCLPREFLIGHT_SKIP=rdma.port-down "$0"']
    script = "".join(f"{line} --nnodes 2 --format brief | grep -cE '^(GO|WAIVED) '\n" for line in lines)
    assert site(PROFILE + waiver(), PORT_DOWN).shell(script).stdout.split() == ["2"] * len(lines)


@pytest.mark.parametrize(("host", "port"), [("node17", "mlx5_3"), ("node07", "mlx5_4")])
def test_another_host_or_port_still_drains(site, host, port):
    report = site(PROFILE + waiver(), f'hca.{port}.state = "down"', host).report("--context", "prolog")
    assert (report["go"], alarms(report), report["waived"]) == (False, {"rdma.port-down": "fail"}, [])


def test_snapshots_of_a_job_are_not_held_against_a_waived_node(site, snapshot):
    nodes = [snapshot("node06"), snapshot("node07", PORT_DOWN)]
    report = site(waiver(), base="cpu").report("--strict", "--from", *nodes)
    assert (report["go"], alarms(report), waived(report)) == (True, {}, [("rdma.port-down", ["node07"])])


def test_among_snapshots_only_the_node_without_a_waiver_is_left_out(site, snapshot):
    nodes = [snapshot(f"node0{i}") for i in range(3)] + [snapshot(host, PORT_DOWN) for host in ("node07", "node17")]
    done = site(waiver(), base="cpu").preflight("--from", *nodes)
    assert "--exclude=node17\n" in done.stdout and "WAIVED rdma.port-down (node) on node07\n" in done.stdout
    assert "cluster.different-adapters" not in done.stdout


def test_rank_0_shows_what_another_node_has_waived_and_waives_a_difference():
    text = waiver(finding='"cluster.different-mtu"', subject=None, hosts='"n2"')
    text += waiver(finding='"env.misspelt"', subject='"NCCL_DEBUGG"', hosts='"n[2-3]"')
    done = on_hosts(
        3,
        f"""mkdir /run/upper /run/work
        mount -t overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work none /etc || exit
        cp /run/hosts /etc/hosts; echo '{text}' >/etc/ncclpreflight.toml
        second_network; ip -n n2 link set data0 mtu 1400
        mpi -x NCCL_SOCKET_IFNAME=data0 -x NCCL_DEBUGG=INFO "$0" --cluster --only cluster,env.misspelt --format json""",
    )
    report = report_of(done)
    assert waived(report) == [("env.misspelt", ["n2", "n3"]), ("cluster.different-mtu", ["n2"])]
    assert (list(alarms(report)), finding(report, "env.misspelt")["nodes"]) == (["env.misspelt"], ["n1"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (waiver(finding='"rdma.port-dwon"'), ":3: unknown check 'rdma.port-dwon'; did you mean 'rdma.port-down'?"),
        (waiver(until=None), ":2: 'until' is missing"),
        (waiver(reason="cable on order"), ":6: "),
    ],
)
def test_a_bad_waiver_is_told_and_costs_only_itself(site, text, message):
    def judged(host, faults, context):
        done = site(PROFILE + text, faults, host).preflight("--context", context, "--nnodes", "2", "--format", "json")
        assert "/etc/ncclpreflight.toml" + message in done.stderr
        return done.returncode, alarms(report_of(done))

    told, down = {"probe.input-unread": "warn"}, {"rdma.port-down": "fail"}
    assert judged("node07", PORT_DOWN, "prolog") == (0, told)
    assert judged("node07", PORT_DOWN, "job") == (1, told | down)
    assert judged("node17", PORT_DOWN, "prolog") == (1, down)
    assert judged("node07", "gpu.3.lost = true", "prolog") == (1, told | {"gpu.lost": "fail"})


@pytest.mark.parametrize(
    ("granted", "fault", "is_waived"),
    [
        (range(4, 8), "gpu.7.remap_failed", False),
        (range(2, 6), "gpu.3.remap_failed", True),
        (range(2, 6), "gpu.5.remap_failed", False),
        (range(2, 6), "gpu.3.lost", True),
        (range(8), "gpu.3.lost", True),
    ],
)
def test_a_waivers_gpu_is_the_nodes_whatever_the_job_calls_it(site, granted, fault, is_waived):
    text = "".join(waiver(finding=f'"gpu.{name}"', subject='"gpu 3"') for name in ("remap-failed", "lost"))
    faults = "".join(f"gpu.{i}.granted = false\n" for i in range(8) if i not in granted)
    faults += f'{fault} = true\nenv.CUDA_VISIBLE_DEVICES = "3,1,0"'
    report = site(text, faults).report("--nnodes", "1", "--only", "gpu")
    assert (len(report["waived"]), len(alarms(report))) == ((1, 0) if is_waived else (0, 1))
    assert len(granted) == 8 or f"is the node's gpu {fault.split('.')[1]}" in json.dumps(report)


def test_a_gpu_can_be_named_by_its_uuid_or_address_in_a_snapshot_too(site, snapshot):
    taken = snapshot("node07", "gpu.0.granted = false\ngpu.3.remap_failed = true")
    gpu = json.loads(taken.read_text())["nvml"]["gpus"][2]
    for name, count in {gpu["uuid"]: 1, gpu["pci"]: 1, "gpu 3": 1, "gpu 2": 0}.items():
        login = site(waiver(finding='"gpu.remap-failed"', subject=f'"{name}"'), base="cpu")
        assert len(login.report("--from", taken)["waived"]) == count, name


def test_a_reason_is_never_taken_for_an_option(site):
    node = site(waiver(reason='"""seen in the\ncontext prolog only"""'), base="cpu")
    assert node.report()["context"] == "job"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_site_file_of_schema_1_opens_whole(site, saved):
    text = saved((ROOT / "tests/fixtures/site-1.toml").read_text())
    report = site(text, PORT_DOWN + "\ngpu.5.nvlinks_down = [4]", "dgx07").report("--context", "prolog")
    assert (report["profile"], waived(report)) == ("dgx-h200", [("rdma.port-down", None)])
    assert finding(report, "topology.nvlink-down")["message"].endswith("Its waiver ended on 2021-01-31.")
    assert "probe.input-unread" not in alarms(report)


def test_the_site_files_other_spellings_open_whole(site):
    text = (ROOT / "tests/fixtures/site-1-spellings.toml").read_text()
    faults = PORT_DOWN + '\ngpu.3.remap_failed = true\nfiles."/etc/site/hgx.toml" = \'extends = "dgx-h200"\''
    done = site(text, faults, "rack1n07.example.com").preflight("--context", "prolog")
    report = report_of(done)
    assert (report["profile"], alarms(report), done.stderr) == ("hgx", {}, "")
    assert sorted(waived(report)) == [("gpu.remap-failed", None), ("rdma.port-down", None)]
