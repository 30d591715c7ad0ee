"""A stand-in for the store of torchrun's agent. test_torchrun.py runs the same client against the real one."""

import socketserver
import struct
import threading


class Connection(socketserver.StreamRequestHandler):
    def number(self):
        return struct.unpack("q", self.rfile.read(8))[0]

    def text(self):
        return self.rfile.read(self.number())

    def texts(self):
        return [self.text() for _ in range(self.number())]

    def handle(self):
        store = self.server
        assert self.rfile.read(5) == b"\0" + struct.pack("I", 0x3C85F7CE)
        while opcode := self.rfile.read(1):
            serve = {
                1: self.set,
                4: self.add,
                5: self.check,
                6: self.wait,
                9: self.append,
                10: self.get,
                12: self.cancel,
            }
            serve[opcode[0]](store)
            with store.lock:
                for waiter, keys in list(store.waiting.items()):
                    if all(key in store.values for key in keys):
                        del store.waiting[waiter]
                        waiter.wfile.write(b"\0")

    def finish(self):
        with self.server.lock:
            self.server.waiting.pop(self, None)

    def set(self, store):
        key, value = self.text(), self.text()
        store.values[key] = store.tamper(key.decode(), value)

    def append(self, store):
        key, value = self.text(), self.text()
        store.values[key] = store.values.get(key, b"") + value

    def add(self, store):
        key, amount = self.text(), self.number()
        with store.lock:
            total = int(store.values.get(key, 0)) + amount
            store.values[key] = str(total).encode()
        self.wfile.write(struct.pack("q", total))

    def check(self, store):
        self.wfile.write(b"\0" if all(key in store.values for key in self.texts()) else b"\1")

    def wait(self, store):
        keys = self.texts()
        with store.lock:
            store.waiting[self] = keys

    def cancel(self, store):
        with store.lock:
            store.waiting.pop(self, None)
            self.wfile.write(b"\1")

    def get(self, store):
        for key in self.texts():
            store.reads.append((self, key.decode()))
            self.wfile.write(struct.pack("q", len(store.values[key])) + store.values[key])


class Store(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.values, self.waiting, self.reads = {}, {}, []
        self.lock = threading.Lock()
        self.tamper = lambda key, value: value
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
