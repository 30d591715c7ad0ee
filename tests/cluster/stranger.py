"""Calls the test's own first node in every wrong way, says "ready", and keeps its connections until it is ended."""

import contextlib
import random
import socket
import struct
import sys
import time

GREETING = b"ncclpreflight member 1\n"


def number(value):
    return struct.pack("q", value)


def framed(text):
    return number(len(text)) + text


def as_member(rank, size):
    return GREETING + number(rank) + number(size) + framed(b"\n")


def call(message):
    connection = socket.create_connection(("n1", 29500), timeout=10)
    with contextlib.suppress(ConnectionError):
        connection.sendall(message)
    return connection


def is_hung_up(connection):
    with connection, contextlib.suppress(ConnectionResetError):
        while connection.recv(4096):
            pass
    return True  # or it has timed out, and raised


size = int(sys.argv[1])
member = as_member(size - 1, size)
assert all(
    is_hung_up(call(message))
    for message in [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\0" + struct.pack("I", 0x3C85F7CE),  # as PyTorch greets its store
        random.Random(1).randbytes(1 << 22),
        GREETING + number(1) + number(size) + number(1 << 60),
        as_member(-1, size),
        as_member(size, size),
        member + b"\1" + framed(b"0/order-0") + framed(b"an order in the first node's name"),
        member + b"\1" + framed(b"%d/hello" % (size - 1)) + number(17 << 20),
        member + b"\x0a" + number(1 << 40),
        member + b"\x7f",
    ]
)
kept = [call(message) for message in [b"", GREETING[:5], as_member(1, size)[:-1]] * 200]
print("ready", flush=True)
time.sleep(600)
