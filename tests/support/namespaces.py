"""Runs a function in fresh mount, network and host-name namespaces."""

import ctypes
import multiprocessing
import shutil
from pathlib import Path

from support import run

NEW_MOUNTS, NEW_HOST_NAME, NEW_NETWORK = 0x20000, 0x4000000, 0x40000000


def _enter(function, arguments):
    assert ctypes.CDLL(None).unshare(NEW_MOUNTS | NEW_HOST_NAME | NEW_NETWORK) == 0
    run("mount", "--make-rprivate", "/", check=True)
    return function(*arguments)


def in_namespaces(function, *arguments):
    reader, writer = multiprocessing.Pipe(duplex=False)

    def child():
        try:
            writer.send(_enter(function, arguments))
        except Exception as error:
            writer.send(AssertionError(repr(error)))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    writer.close()
    result = reader.recv()
    process.join()
    if isinstance(result, AssertionError):
        raise result
    return result


def private_etc(folder):
    """Inside the namespaces: puts a folder with only the bare necessities in the place of /etc."""
    etc = Path(folder) / "etc"
    etc.mkdir(parents=True)
    shutil.copy("/etc/ld.so.cache", etc)
    (etc / "nsswitch.conf").write_text("passwd: files\nhosts: files\n")
    run("mount", "--bind", etc, "/etc", check=True)
    return etc
