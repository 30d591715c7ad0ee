"""Against the real launchers and training packages, at an old and the newest release, on seeded lines and files."""

import functools
import json
import random
import sys
from pathlib import Path

import pytest

from support import BUILD, PLAIN_ENV, alarms, assert_agreement, preflight, report_of, run
from support.nvidia import locked
from support.pytorch import pip_install, torch_bin

SITE = BUILD / "full/launcher-needs"
THEIR_NEEDS = (
    "uv==0.13.15 click einops hjson huggingface_hub msgpack numpy packaging psutil py-cpuinfo pydantic pyyaml rich "
    "safetensors tqdm cachetools msgspec regex"
)
ACCELERATE = "accelerate==1.16.0"
DEEPSPEED = "deepspeed==0.20.4"


@functools.cache
def their_needs():
    """Beside PyTorch's environment, which other tests need as it comes."""
    torch_bin()
    with locked("launchers"):
        if not SITE.exists():
            pip_install("--target", SITE, *THEIR_NEEDS.split())
    return SITE


@functools.cache
def packages_of(package):
    """The site-packages of an environment that holds this release alone."""
    prefix = BUILD / "full/launchers" / package
    packages = prefix / "lib/python3/site-packages"
    their_needs()
    with locked("launchers"):
        if not (prefix / "bin").exists():
            pip_install("--target", packages, "--no-deps", "--no-compile", "--ignore-requires-python", package)
            (packages / "bin").mkdir(exist_ok=True)
            (packages / "bin").rename(prefix / "bin")
    return packages


def real_answers(launcher, package, cases, asker="launcher_answers.py"):
    path = [packages_of(package), packages_of(ACCELERATE), packages_of(DEEPSPEED), their_needs()]
    env = PLAIN_ENV | {"PYTHONPATH": ":".join(map(str, path)), "DS_ACCELERATOR": "cuda", "HOME": cases[0][0] + "/home"}
    script = Path(__file__).with_name(asker)
    done = run(torch_bin() / "python", script, launcher, input=json.dumps(cases), env=env, check=True)
    answers = [json.loads(line[7:]) for line in done.stdout.splitlines() if line.startswith("ANSWER ")]
    assert answers.count("refused") < len(cases) * 0.7, done.stderr[-2000:]
    return answers


def our_report(command, folder, env, only="job,binding.uneven-counts"):
    options = ["--format=json", "--only", only, "--dry-run"]
    return report_of(preflight(*options, "--", *command, env={"HOME": f"{folder}/home"} | env, cwd=folder))


def compare_shapes(launcher, package, command, cases, only="job,binding.uneven-counts"):
    """The real one is shown 8 GPUs and we none, so a rank for each GPU is 8."""
    path = {"PATH": f"{packages_of(package).parents[2]}/bin:{PLAIN_ENV['PATH']}"}
    results = []
    for (folder, line, env), real in zip(cases, real_answers(launcher, package, cases), strict=True):
        report = our_report([*command, *line], folder, env | path, only)
        plan = report["plan"]
        ours = [plan["nodes"], plan["local_ranks"] or 8, value_of(report, "CUDA_VISIBLE_DEVICES")]
        results.append((ours if report["go"] else "refused", real, f"{line} {env} in {folder}"))
    assert_agreement(results)


def value_of(report, name):
    return report["plan"]["variables"].get(name, {}).get("value")


def as_saved(rng, text):
    return rng.choice([text, text, text.replace("\n", "\r\n"), "\ufeff" + text])


def some(rng, choices, chance=0.5):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < chance}


def options_of(rng, chosen):
    return [word for name, value in chosen.items() for word in rng.choice([[name, value], [f"{name}={value}"]])]


def random_accelerate_case(rng, folder):
    folder.mkdir()
    config = {"distributed_type": rng.choice(["MULTI_GPU", "MULTI_GPU", "FSDP", "NO"])}
    config |= some(rng, {"num_processes": [4, 8, 15, 16], "gpu_ids": ["all", "all", "2,3", "0,1,2,3", "2"]}, 0.8)
    several = config["distributed_type"] != "NO"
    config |= some(rng, {"num_machines": [1, 2, 3]} if several else {})
    config |= some(rng, {"main_process_ip": ["127.0.0.1"]}, 0.8)
    name = rng.choice(["a.yaml", "a.yaml", "a.json"])
    text = json.dumps(config, indent=1) if name == "a.json" else "".join(f"{k}: {v!r}\n" for k, v in config.items())
    (folder / name).write_text(as_saved(rng, text))
    flags = some(rng, {"--num_processes": ["6", "9"], "--gpu-ids": ["4,5", "all"], "--mixed_precision": ["no"]}, 0.3)
    flags |= some(rng, {rng.choice(["--num_machines", "--num-machines"]): ["1", "2"]} if several else {}, 0.3)
    flags["--config_file"] = rng.choice([name] * 12 + ["absent.yaml"])
    if rng.random() < 0.3:
        flags = {"--num_processes": rng.choice(["1", "4", "16"])} | some(rng, {"--num_machines": ["1", "2"]})
        flags |= some(rng, {"--machine_rank": ["0"], "--main_process_ip": ["127.0.0.1"]}, 0.8)
    kind = rng.choice([[]] * 6 + [["--use_fsdp"], ["--multi_gpu"]] * 2 + [["--multi_gpu", "--use_fsdp"]])
    line = [*options_of(rng, flags), *kind, "train.py", "--num_processes", "99"]
    return str(folder), line, some(rng, {"CUDA_VISIBLE_DEVICES": ["6,7"]}, 0.3)


@pytest.mark.parametrize("package", ["accelerate==0.34.2", ACCELERATE])
def test_accelerate(tmp_path, package):
    rng = random.Random(1)
    cases = [random_accelerate_case(rng, tmp_path / str(i)) for i in range(200)]
    compare_shapes("accelerate", package, ["accelerate", "launch"], cases)


def random_deepspeed_case(rng, folder):
    folder.mkdir()
    lines = [f"w{i} slots={rng.choice([4, 8])}" for i in range(rng.randint(1, 4))]
    lines.insert(
        rng.randint(0, len(lines)), rng.choice(["# rack", "", "  # x", "", "w9", "w0 slots=2", "w8 slots=2 x"])
    )
    (folder / "hosts").write_text(rng.choice(["\n", "\r\n"]).join(lines) + "\n")
    if rng.random() < 0.5:
        (folder / ".deepspeed_env").write_text(
            rng.choice(["NCCL_HOSTID=file\n", "A=1\r\nNCCL_HOSTID = b=c\r\n", "# x\n"])
        )
    filters = ["w0", "w1:0,2", "w0:3,1@w2", "w1@w0:7", "w0:0@w0:1"]
    flags = some(rng, {rng.choice(["-i", "--include"]): filters, "--exclude": filters[1:]}, 0.25)
    flags |= some(rng, {"--num_nodes": ["1", "2", "-1"], rng.choice(["--num_gpus", "--num_gpu"]): ["2", "6"]}, 0.2)
    line = ["--hostfile", "hosts", *[word for flag in flags.items() for word in flag]]
    if rng.random() < 0.2:
        line = rng.choice([["--include", "localhost:5,2"], ["--num_gpus=3"], ["--num_nodes", "2"], ["--include", "w0"]])
    env = some(rng, {"NCCL_HOSTID": ["shell"], "CUDA_VISIBLE_DEVICES": ["6,7"]})
    return str(folder), [*line, "--no_ssh_check", "--master_addr", "127.0.0.1", "train.py"], env


@pytest.mark.parametrize("package", ["deepspeed==0.14.5", DEEPSPEED])
def test_deepspeed(tmp_path, package):
    rng = random.Random(1)
    cases = [random_deepspeed_case(rng, tmp_path / str(i)) for i in range(200)]
    if package != DEEPSPEED:  # of a host that a filter names twice it takes only the last slots, and we take all
        cases = [case for case in cases if "w0:0@w0:1" not in case[1]]
    results = []
    for (folder, line, env), real in zip(cases, real_answers("deepspeed", package, cases), strict=True):
        report = our_report(["deepspeed", *line], folder, env)
        ours = [report["plan"]["nodes"], report["plan"]["ranks"]]
        ours += [value_of(report, name) for name in ("CUDA_VISIBLE_DEVICES", "NCCL_HOSTID")]
        results.append((ours if report["go"] else "refused", real, f"{line} in {folder}"))
    assert_agreement(results)


def cases_in(folder, make):
    """`make` gives a line and its variables."""
    (folder / "c.yaml").write_text("model_name_or_path: m\n")
    rng = random.Random(1)
    return [(str(folder), *make(rng)) for _ in range(40)]


def torchrun_words(rng):
    chosen = some(rng, {rng.choice(["--nproc_per_node", "--nproc-per-node"]): ["2", "4"], "--nnodes": ["1", "2"]}, 0.7)
    return options_of(rng, chosen)


def accelerate_words(rng):
    return options_of(rng, some(rng, {"--num_processes": ["1", "2", "4"], "--gpu_ids": ["2,3,4,5"]}))


def torchrun_variables(rng):
    counts = some(rng, {"NNODES": ["1", "2"], "NPROC_PER_NODE": ["2", "16"], "NODE_RANK": ["0"]})
    return counts | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29511"}


@pytest.mark.parametrize("package", ["axolotl==0.9.2", "axolotl==0.19.0"])
def test_axolotl(tmp_path, package):
    def make(rng):
        lines = [options_of(rng, some(rng, {"--num-processes": ["1", "2", "4"], "--main-process-port": ["29511"]}))]
        if package != "axolotl==0.9.2":
            dashes = rng.choice([[], ["--"]])
            lines += [[*dashes, *accelerate_words(rng)], ["--launcher", "torchrun", *dashes, *torchrun_words(rng)]]
        return ["train", "c.yaml", *rng.choice(lines)], {}

    compare_shapes("axolotl", package, ["axolotl"], cases_in(tmp_path, make))


@pytest.mark.parametrize("package", ["llamafactory==0.9.1", "llamafactory==0.9.5"])
def test_llama_factory(tmp_path, package):
    def make(rng):
        env = torchrun_variables(rng) | some(rng, {"FORCE_TORCHRUN": ["1", "true"], "PET_NNODES": ["3"]})
        if package == "llamafactory==0.9.1":
            return ["train", "c.yaml"], env
        env |= some(rng, {"USE_V1": ["1"], "RDZV_ID": ["7"], "MIN_NNODES": ["1"], "MAX_NNODES": ["4"]})
        return [rng.choice(["train", "sft", "rm"]) if "USE_V1" in env else "train", "c.yaml"], env

    compare_shapes("llamafactory", package, ["llamafactory-cli"], cases_in(tmp_path, make))


@pytest.mark.parametrize("package", ["ms-swift==3.2.2", "ms-swift==4.6.0"])
def test_swift(tmp_path, package):
    cases = cases_in(tmp_path, lambda rng: ([rng.choice(["sft", "pt", "rlhf"]), "--model=m"], torchrun_variables(rng)))
    compare_shapes("swift", package, ["swift"], cases)


@pytest.mark.parametrize("package", ["torchtune==0.3.1", "torchtune==0.6.1"])
def test_torchtune(tmp_path, package):
    def make(rng):
        meeting = rng.choice([["--master_addr=127.0.0.1"], ["--rdzv_endpoint=127.0.0.1:29511"]])
        return ["run", "--node_rank=0", *meeting, *torchrun_words(rng), "recipe", "--config", "c.yaml"], {}

    compare_shapes("torchtune", package, ["tune"], cases_in(tmp_path, make), "job,socket.rendezvous-unreachable")


@pytest.mark.parametrize("package", ["trl==1.0.0", "trl==1.20.0"])
def test_trl(tmp_path, package):
    def make(rng):
        built_in = ["--accelerate_config", rng.choice(["multi_gpu", "fsdp2", "single_gpu", "misspelt"])]
        launch = rng.choice([torchrun_words(rng), accelerate_words(rng), built_in, built_in + accelerate_words(rng)])
        return ["sft", *rng.choice([["--config", "c.yaml"], ["--model_name_or_path", "m"]]), *launch], {}

    compare_shapes("trl", package, ["trl"], cases_in(tmp_path, make))


# The spellings of each size, and the releases that have them.
SERVER_OPTIONS = {
    "vllm==0.11.0": [
        "-tp --tensor-parallel-size --tensor_parallel_size --tensor-parallel",
        "-pp --pipeline-parallel-size --pipeline_parallel_size",
        "-dp --data-parallel-size",
    ],
    "sglang==0.4.6": [
        "--tp --tp-size --tensor-parallel-size --tensor-parallel",
        "--dp-size --data-parallel-size",
        "--ep-size",
    ],
}
SERVER_OPTIONS["vllm==0.36.0"] = [*SERVER_OPTIONS["vllm==0.11.0"], "-n --nnodes --nnode", "-pcp", "-dcp"]
SERVER_OPTIONS["sglang==1.0.1"] = [*SERVER_OPTIONS["sglang==0.4.6"], "--nnodes --nnode", "--pp-size", "--attn-dp-size"]


@pytest.mark.parametrize("package", SERVER_OPTIONS)
def test_servers(tmp_path, package):
    server = package.split("==")[0]

    def make(rng):
        chosen = some(rng, {rng.choice(names.split()): ["1", "2", "4"] for names in SERVER_OPTIONS[package]}, 0.6)
        return ["--model" if server == "vllm" else "--model-path", "m", *options_of(rng, chosen)], {}

    cases = cases_in(tmp_path, make)
    results = []
    for (folder, line, env), real in zip(cases, real_answers(server, package, cases, "server_answers.py"), strict=True):
        plan = our_report([server, "serve", *line], folder, env)["plan"]
        results.append(([plan["nodes"], plan["ranks"]], real, line))
    assert_agreement(results)


def test_uv(tmp_path):
    uv = their_needs() / "bin/uv"
    base = {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "cache"), "UV_PYTHON_DOWNLOADS": "never"}
    for folder in ["app/.venv", "app/other", "plain/.venv", "active", "space/.venv"]:
        run(uv, "venv", "--no-project", "--python", sys.executable, tmp_path / folder, env=PLAIN_ENV | base, check=True)
    for folder in ["app/deep", "plain/deep", "space/member"]:
        (tmp_path / folder).mkdir()
    for folder in ["app", "space/member"]:
        (tmp_path / folder / "pyproject.toml").write_text('[project]\nname = "app"\nversion = "1"\n')
    (tmp_path / "space/pyproject.toml").write_text('[tool.uv.workspace]\nmembers = ["member"]\n')
    files = {
        "a.env": "# note\nexport NCCL_HOSTID='a b' # note\n",
        "b.env": 'A=1\r\nNCCL_HOSTID="b"\r\n',
        "c.env": "NCCL_HOSTID=c # d",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    rng = random.Random(1)
    results = []
    for _ in range(100):
        folder = tmp_path / rng.choice(["app", "app/deep", "plain", "plain/deep", "space/member"])
        flags = some(
            rng, {"--project": [f"{tmp_path}/app"], "--directory": [f"{tmp_path}/plain"], "--color": ["never"]}, 0.25
        )
        line = [*options_of(rng, flags), *rng.choice([[], [], ["--active"], ["--no-project"]])]
        line += [f"--env-file={tmp_path / name}" for name in rng.sample(sorted(files), rng.randint(0, 2))]
        env = base | some(rng, {"VIRTUAL_ENV": [f"{tmp_path}/active"], "NCCL_HOSTID": ["shell"]}, 0.3)
        env |= some(rng, {"UV_PROJECT_ENVIRONMENT": [f"{tmp_path}/app/other"]}, 0.2)
        show = "import json, os, sys; print(json.dumps([os.path.dirname(sys.executable), os.getenv('NCCL_HOSTID')]))"
        command = [uv, "run", "--no-sync", *line, "python", "-c", show]
        real = json.loads(run(*command, env=PLAIN_ENV | env, cwd=folder, check=True).stdout)
        report = our_report(command, folder, env, "job")
        assert alarms(report) == {}
        ours = [str(Path(report["plan"]["program"]).parent), value_of(report, "NCCL_HOSTID")]
        results.append((ours, real, f"{line} {env} in {folder}"))
    assert_agreement(results)
