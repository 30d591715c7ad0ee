"""Asks a real launcher, or a package's command, what it would start for each case on stdin, and starts nothing.

The answer is the nodes, the ranks on each, CUDA_VISIBLE_DEVICES and more, or "refused", also for ranks that cannot meet.
"""

import base64
import dataclasses
import importlib
import importlib.util
import json
import os
import re
import sys
import types
from unittest import mock

from stand_ins import StandIns

GPUS = 8


class StartedError(BaseException):
    """Raised in place of starting the job, with what would have been started."""


def stand_in_for(names):
    if not any(isinstance(finder, StandIns) for finder in sys.meta_path):
        sys.meta_path.insert(0, StandIns(names))


def one_process(*_, env=None, **__):
    raise StartedError([1, 1, (env or os.environ).get("CUDA_VISIBLE_DEVICES")])


def torchrun(args):
    nodes = int(args.nnodes.split(":")[-1])
    if nodes > 1 and (args.standalone or "None" in f"{args.rdzv_endpoint} {args.master_addr}"):
        raise ValueError("the nodes cannot meet")
    ranks = GPUS if args.nproc_per_node in ("gpu", "auto") else int(args.nproc_per_node)
    if ranks == 0:
        raise ValueError("torchrun asserts that there is a worker")
    raise StartedError([nodes, ranks, os.environ.get("CUDA_VISIBLE_DEVICES")])


def start(command, *_, **__):
    """Goes on with the launcher that a package starts."""
    from torch.distributed.run import parse_args

    if command[:2] == ["accelerate", "launch"]:
        ask_accelerate(command[2:])
    if command[1:3] == ["-m", "torch.distributed.run"]:
        torchrun(parse_args(command[3:]))
    if command[0] == "torchrun":
        torchrun(parse_args(command[1:]))
    one_process()


def with_accelerate(function):
    from accelerate.commands import launch
    from accelerate.utils import launch as helpers

    backend = ("cuda", mock.Mock(device_count=lambda: GPUS))
    with (
        mock.patch("torch.distributed.run.run", torchrun),
        mock.patch("subprocess.Popen", one_process),
        mock.patch("torch.cuda.device_count", return_value=GPUS),
        mock.patch("torch.accelerator.device_count", return_value=GPUS),
        mock.patch.object(helpers, "is_port_in_use", return_value=False),
        mock.patch.object(helpers, "get_torch_accelerator_backend", return_value=backend, create=True),
        mock.patch.object(launch, "get_torch_accelerator_backend", return_value=backend, create=True),
        mock.patch.object(launch, "check_cuda_p2p_ib_support", return_value=True),
        mock.patch.object(launch, "is_deepspeed_available", return_value=True),
    ):
        function()


def ask_accelerate(line):
    from accelerate.commands import launch

    with mock.patch("sys.argv", ["accelerate-launch", *line]):
        with_accelerate(launch.main)


def ask_deepspeed(line):
    from deepspeed.launcher import runner

    def start_hosts(command, **_):
        text = " ".join(command)
        (encoded,) = re.findall(r"--world_info=(\S+)", text)
        # Old releases keep the slots in the order given, which changes no count and no choice of GPUs.
        hosts = [sorted(slots) for slots in json.loads(base64.urlsafe_b64decode(encoded)).values()]
        if not hosts:
            raise ValueError("no slot is left")
        exported = re.findall(r'export NCCL_HOSTID="?([^\s"]+)"?;', text) or [os.environ.get("NCCL_HOSTID")]
        raise StartedError([len(hosts), sum(map(len, hosts)), ",".join(map(str, hosts[0])), exported[0]])

    with (
        mock.patch("subprocess.Popen", start_hosts),
        mock.patch.object(runner.get_accelerator(), "device_count", return_value=GPUS),
        mock.patch.object(runner.PDSHRunner, "backend_exists", return_value=True),
    ):
        runner.main(line)


def run_command(function, line):
    with (
        mock.patch("sys.argv", ["command", *line]),
        mock.patch("subprocess.run", start),
        mock.patch("os.execvpe", lambda _, command, __: start(command)),
    ):
        function()


def ask_axolotl(line):
    stand_in_for(
        "dotenv requests transformers peft axolotl.utils axolotl.loaders axolotl.integrations axolotl.logging_config "
        "axolotl.cli.train axolotl.cli.art axolotl.cli.utils.diffusion axolotl.cli.utils.load"
    )
    importlib.import_module("axolotl.integrations.lm_eval.cli").lm_eval = importlib.import_module("click").Command("x")
    importlib.import_module("axolotl.utils.schemas.config").AxolotlInputConfig.model_fields = {}
    importlib.import_module("axolotl.cli.train").do_cli = one_process
    run_command(importlib.import_module("axolotl.cli.main").cli, line)


def ask_llamafactory(line):
    parts = "api chat eval train webui extras.env v1.accelerator"
    stand_in_for("transformers peft " + " ".join(f"llamafactory.{part}" for part in parts.split()))
    importlib.import_module("llamafactory.extras.env").VERSION = "0"
    importlib.import_module("llamafactory.extras.misc").get_device_count = lambda: GPUS
    if os.getenv("USE_V1"):
        importlib.import_module("llamafactory.v1.accelerator.helper").get_device_count = lambda: GPUS
    run_command(importlib.import_module("llamafactory.cli").main, line)


def ask_swift(line):
    stand_in_for("swift.utils")
    if "swift" not in sys.modules:  # its own __init__ imports the trainers
        sys.modules["swift"] = importlib.util.module_from_spec(importlib.util.find_spec("swift"))
    run_command(importlib.import_module("swift.cli.main").cli_main, line)


def ask_torchtune(line):
    stand_in_for("torchao torchtune.datasets torchtune.generation torchtune.models torchtune.modules torchtune.utils")
    from argparse import ArgumentParser

    from torchtune._cli import run

    parser = ArgumentParser()
    run.Run.create(parser.add_subparsers())
    with mock.patch.object(run, "run", torchrun), mock.patch("sys.argv", ["tune", *line]):
        args = parser.parse_args(line)
        args.func(args)


def ask_trl(line):
    from trl.cli import main
    from trl.scripts.utils import TrlParser

    # The trainer's own options take all of transformers to list.
    options = dataclasses.make_dataclass("Options", [("model_name_or_path", str, "")])
    sys.modules["trl.scripts.sft"] = types.SimpleNamespace(make_parser=lambda **_: TrlParser(options))
    with_accelerate(lambda: main(line))


ask = globals()[f"ask_{sys.argv[1]}"]
for folder, words, variables in json.load(sys.stdin):
    os.chdir(folder)
    try:
        with mock.patch.dict(os.environ, variables):
            ask(words)
    except StartedError as started:
        print("ANSWER", json.dumps(started.args[0]))
    except (ValueError, FileNotFoundError, AttributeError, AssertionError, TypeError, SystemExit) as error:
        print("ANSWER", json.dumps("refused"))
        print(words, repr(error), file=sys.stderr)
