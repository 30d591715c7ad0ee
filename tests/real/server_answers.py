"""Gives each line on stdin to the real parser of vLLM or SGLang, and prints its nodes and workers.

Only the parser is real: the engine, and every package that is not installed, is a mock.
"""

import argparse
import dataclasses
import importlib.util
import json
import math
import sys

import pydantic.dataclasses
import torch  # noqa: F401  (it must not find the mocks of its optional packages)
from stand_ins import StandIns


class Absent(StandIns):
    def find_spec(self, name, *_):
        importer = sys._getframe(1)
        while "importlib" in importer.f_code.co_filename:
            importer = importer.f_back
        if "." not in name and f"/{SERVER}/" in importer.f_code.co_filename:
            self.names.append(name)
        return super().find_spec(name)


def plain_dataclass(given=None, **_):
    """pydantic's own cannot describe a field whose type is a mock."""
    if given is None:
        return plain_dataclass
    for name, value in list(vars(given).items()):
        if isinstance(value, pydantic.fields.FieldInfo):
            setattr(
                given,
                name,
                dataclasses.field(default_factory=value.default_factory) if value.default_factory else value.default,
            )
    return dataclasses.dataclass(given, kw_only=True)


def vllm_parser():
    parts = "_C transformers_utils platforms plugins distributed ray test_utils reasoning model_executor"
    sys.meta_path.insert(0, StandIns(" ".join(f"vllm.{part}" for part in parts.split())))
    vars(sys.modules["vllm"]).update(SamplingParams=object, __version__="0")
    importlib.import_module("vllm.platforms").current_platform.configure_mock(dispatch_key="CPU", device_type="cuda")
    pydantic.dataclasses.dataclass = plain_dataclass
    module = importlib.import_module("vllm.engine.arg_utils")
    return module.EngineArgs.add_cli_args(module.FlexibleArgumentParser())


def sglang_parser():
    parts = "utils.hf_transformers_patches hf_transformers hf_transformers_utils configs.all_configs"
    sys.meta_path.insert(0, StandIns("triton " + " ".join(f"sglang.srt.{part}" for part in parts.split())))
    parser = argparse.ArgumentParser()
    importlib.import_module("sglang.srt.server_args").ServerArgs.add_cli_args(parser)
    return parser


SERVER = sys.argv[1]
SIZES = "tp_size pp_size dp_size tensor_parallel_size pipeline_parallel_size data_parallel_size prefill_context_parallel_size"
sys.meta_path.append(Absent(""))
sys.modules[SERVER] = importlib.util.module_from_spec(importlib.util.find_spec(SERVER))
real_parser = vllm_parser() if SERVER == "vllm" else sglang_parser()
for _, line, _ in json.load(sys.stdin):
    try:
        given = vars(real_parser.parse_args(line))
        print("ANSWER", json.dumps([given.get("nnodes", 1), math.prod(given.get(size, 1) for size in SIZES.split())]))
    except SystemExit:
        print("ANSWER", json.dumps("refused"))
