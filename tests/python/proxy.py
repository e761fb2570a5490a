"""A proxy on loopback that notes each request, and spoils those that it is told to."""

import contextlib
import http.client
import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from servers import HOST

FAULTS = ["reset", "close", "stall", "cut", "cut and stall", "garbage", 429, 500, 502, 503]


class Request(NamedTuple):
    path: str
    headers: dict
    time: float

    @property
    def range(self):
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        return range(int(first), int(last) + 1)

    @property
    def access_key(self):
        """That with which it was signed for S3, or None."""
        return (
            self.headers.get("Authorization", "").partition("Credential=")[2].split("/")[0] or None
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request = Request(self.path, dict(self.headers), time.monotonic())
        with self.server.lock:
            self.server.requests.append(request)
            self.server.ports.add(self.client_address[1])
            fault = self.server.spoil(request)
        if isinstance(fault, int):
            self.answer(fault, {}, b"<html>Not now</html>")
        elif isinstance(fault, tuple):
            self.answer(*fault)
        elif fault in ("reset", "close", "stall", "garbage"):
            self.hang_up(fault)
        else:
            self.forward(fault)

    def forward(self, fault):
        headers = {
            k: v
            for k, v in self.headers.items()
            if k != "Range" or fault not in ("no ranges", "chunked")
        }
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.target)) as target:
            target.request("GET", self.path, headers=headers)
            response = target.getresponse()
            body = response.read()
        dropped = ("content-length", "transfer-encoding", "connection")
        headers = {k: v for k, v in response.getheaders() if k.lower() not in dropped}
        if fault == "chunked":
            return self.answer_in_chunks(response.status, headers, body)
        is_cut = fault in ("cut", "cut and stall")
        self.answer(response.status, headers, body, len(body) // 2 if is_cut else None)
        if is_cut:
            self.hang_up(fault)

    def answer(self, status, headers, body, limit=None):
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:limit])

    def answer_in_chunks(self, status, headers, body):
        self.send_response_only(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for start in [*range(0, len(body), 7000), len(body)]:
            chunk = body[start : start + 7000]
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def hang_up(self, fault):
        self.close_connection = True
        if "stall" in fault:
            self.rfile.read()
        elif fault == "garbage":
            self.wfile.write(b"\x00\x01 nonsense\r\n\r\n")
        elif fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass


class Proxy(ThreadingHTTPServer):
    """`spoil(request)` gives None, a fault's name, a status, or a status, headers and a body."""

    request_queue_size = 512

    def __init__(self, target):
        super().__init__((HOST, 0), Handler)
        self.target = target
        self.url = f"http://{HOST}:{self.server_port}"
        self.spoil = lambda request: None
        self.requests = []
        self.ports = set()
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def bytes_asked(self):
        return sum(len(request.range) for request in self.requests if "Range" in request.headers)
