"""Against podman's record of a container that it has made, and docker-compose's resolved file. Nothing is started."""

import json
import shlex
import tarfile

import pytest
import yaml

from support import PLAIN_ENV, ROOT, alarms, preflight, report_of, run

WATCHED = ["NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_IB_SL"]
CALLER = {"NCCL_DEBUG": "INFO", "EMPTY": "", "RANKS": "6"}
TORCHRUN = "torchrun --nnodes 2 --master-addr 10.0.0.11 --nproc-per-node"


def report_on(folder, line):
    (folder / "t.sh").write_text(f"export {shlex.join(f'{n}={v}' for n, v in CALLER.items())}\n{line}\n")
    node = ROOT / "examples/healthy-h200.json"
    return report_of(preflight("--format=json", "--from", node, "--dry-run", "--", "bash", "t.sh", cwd=folder))


def assert_same_job(report, variables, command):
    ours = {name: report["plan"]["variables"].get(name, {}).get("value") for name in WATCHED}
    assert ours == {name: variables.get(name) for name in WATCHED}
    assert report["plan"]["local_ranks"] == int(command[command.index("--nproc-per-node") + 1])


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    store = tmp_path_factory.mktemp("podman")
    own = [f"--root={store}/root", f"--runroot={store}/run", f"--tmpdir={store}/tmp", "--storage-driver=vfs"]

    def call(*arguments, **options):
        command = ["podman", *own, "--cgroup-manager=cgroupfs", "--events-backend=none", *arguments]
        return run(*command, env=PLAIN_ENV | CALLER, check=True, **options).stdout.strip()

    with tarfile.open(store / "image.tar", "w") as image:
        image.add(__file__, "file")
    call("import", store / "image.tar", "localhost/image")
    yield call
    call("rm", "--all")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--net host --shm-size 4G -e NCCL_DEBUG -e NCCL_IB_SL",
        "--network=host --shm-size 8g -e NCCL_IB_SL=1 --env-file vars",
        "--shm-size=1048576 --env-file vars --env=NCCL_DEBUG=WARN",
        "-ite NCCL_IB_SL=2 -tp 8000:8000 --network bridge",
        "--env-host -eNCCL_IB_SL=3 --shm-size 2048m",
        "-e NCCL_* --ulimit memlock=65536:65536 --rm",
    ],
)
def test_a_line_gives_what_podman_gives(podman, tmp_path, options):
    (tmp_path / "vars").write_text('# remark\nNCCL_IB_SL=5\nNCCL_DEBUG\n  NCCL_DEBUG_FILE="a b" # c\n')
    words = f"{options} localhost/image {TORCHRUN} 8 t.py".split()
    (made,) = json.loads(podman("inspect", podman("create", "--pull=never", *words, cwd=tmp_path)))
    report = report_on(tmp_path, f"podman run --gpus all {shlex.join(words)}")
    assert_same_job(report, dict(item.split("=", 1) for item in made["Config"]["Env"]), made["Config"]["Cmd"])
    host = made["HostConfig"]
    assert ("socket.behind-bridge" in alarms(report)) == (host["NetworkMode"] != "host")
    assert ("shm.too-small" in alarms(report)) == (host["ShmSize"] < 1 << 30)


@pytest.mark.parametrize(
    ("more", "ranks"),
    [
        ("environment: [NCCL_DEBUG, NCCL_IB_SL=1]", "$RANKS"),
        ("environment: {NCCL_DEBUG: , NCCL_IB_SL: 2}", "${OF_PROJECT}"),
        ("env_file: vars", "${EMPTY:-2}"),
        ("env_file: [vars]\n    environment: {NCCL_IB_SL: '$OF_PROJECT'}", "${RANKS:?}"),
        ("environment: ['NCCL_DEBUG_FILE=$$a ${EMPTY-b}${UNSET-c}']", "'${RANKS-1}'"),
        ("extends: base", "4"),
        ("extends: {service: base}\n    environment: {NCCL_DEBUG: WARN}", "4"),
    ],
)
def test_a_service_is_resolved_as_compose_resolves_it(tmp_path, more, ranks):
    (tmp_path / ".env").write_text("RANKS=1\nOF_PROJECT=3\n")
    (tmp_path / "vars").write_text('# remark\nNCCL_IB_SL=5\nNCCL_DEBUG_FILE="a b"\n')
    (tmp_path / "compose.yaml").write_text(
        "services:\n  base: {image: image, environment: [NCCL_IB_SL=7, NCCL_DEBUG=TRACE]}\n"
        f"  train:\n    image: image\n    runtime: nvidia\n    command: {TORCHRUN} {ranks} t.py\n    {more}\n"
    )
    resolved = run("docker-compose", "config", cwd=tmp_path, env=PLAIN_ENV | CALLER, check=True).stdout
    service = yaml.safe_load(resolved.replace("$$", "$"))["services"]["train"]
    variables = {name: str(value) for name, value in service["environment"].items()}
    assert_same_job(report_on(tmp_path, "docker compose up train"), variables, shlex.split(service["command"]))
