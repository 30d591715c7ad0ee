"""Imports PyTorch once on a node, and forks for each `python` that a job starts there. An import takes seconds.

With arguments it is that `python` itself, and nothing is forked: this is `record --cold`.
"""

import contextlib
import json
import os
import runpy
import signal
import socket
import sys
import threading
import traceback

import accelerate.commands.launch  # noqa: F401
import deepspeed  # noqa: F401
import gpus
import torch.distributed.run  # noqa: F401

PYTHON = "/usr/local/sbin/python"
LAUNCHERS = ("/torchrun", "torch.distributed.", "accelerate_cli", "deepspeed.launcher.runner")


def interpret(words: list[str]) -> None:
    if words[0] == "-u":
        words = words[1:]
    if words[0] == "-c":
        exec(words[1], {})
    elif words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")


def python(words: list[str]) -> int:
    """Does what Python does with these arguments, and notes how that ended."""
    sys.executable = PYTHON
    gpus.install()
    gpus.note("start", launcher=any(name in word for word in words[:3] for name in LAUNCHERS))
    status, error = 0, ""
    try:
        interpret(words)
    except SystemExit as end:
        status, error = (1, f"exit status {end.code}") if end.code else (0, "")
    except BaseException as fault:
        traceback.print_exc()
        status, error = 1, f"{type(fault).__name__}: {fault}"
    gpus.note("end", error=error)
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def become(client: socket.socket) -> None:
    """Takes over the client's files, folder and variables, and dies when it does."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    message, files, _, _ = socket.recv_fds(client, 1 << 20, 3)
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    words, folder, variables = json.loads(message)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    client.send(str(os.getpid()).encode())

    def follow() -> None:
        with contextlib.suppress(OSError):
            client.recv(1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    client.send(str(python(words)).encode())


def serve() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    door.bind(f"/run/versus-job/{socket.gethostname()}")
    door.listen(64)
    print("ready", flush=True)
    while True:
        client, _ = door.accept()
        if os.fork() == 0:
            try:
                door.close()
                become(client)
            finally:
                os._exit(0)
        client.close()


sys.exit(python(sys.argv[1:])) if sys.argv[1:] else serve()
