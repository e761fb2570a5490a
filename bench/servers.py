"""Real servers on loopback, for the tests and the benchmarks. Each lives in a `with` block."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
ACCESS_KEY = "feedline-access-key"
SECRET_KEY = "feedline-secret-key"
NGINX = shutil.which("nginx", path=f"{os.defpath}:/usr/sbin")
WEED = shutil.which("weed")


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def request(port: int, method: str, path: str, body: bytes | None = None) -> int:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request(method, urllib.parse.quote(path), body)
        return connection.getresponse().status


@contextlib.contextmanager
def running(command: list[str], folder: Path, is_ready: Callable[[], bool]) -> Iterator[int]:
    """Yields the id of the process."""
    log = folder / "output.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while True:
            with contextlib.suppress(OSError):
                if is_ready():
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)
        yield process.pid
    finally:
        process.kill()
        process.wait()


def nginx(folder: Path, port: int, servers: str) -> contextlib.AbstractContextManager[int]:
    """`servers` is the inside of the http block. One of them answers plain HTTP at `port`."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
        daemon off; master_process off; pid nginx.pid; error_log stderr;
        events {{ worker_connections 1000; }}
        http {{
            {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            access_log off; sendfile on; keepalive_requests 1000000;
            {servers}
        }}""")
    command = [str(NGINX), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    return running(command, folder, lambda: request(port, "GET", "/") > 0)


class S3(NamedTuple):
    port: int
    filer_port: int
    process: int = 0

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port}"

    def put(self, name: str, contents: bytes) -> bool:
        """`name` is BUCKET/KEY. It goes in by the server's own interface, and makes the bucket."""
        return request(self.filer_port, "PUT", f"/buckets/{name}", contents) == 201

    def upload(self, folder: Path, name: str) -> str:
        for file in filter(Path.is_file, folder.rglob("*")):
            if not self.put(f"{name}/{file.relative_to(folder)}", file.read_bytes()):
                raise RuntimeError(f"the server did not take {file}")
        return f"s3://{name}"


@contextlib.contextmanager
def seaweedfs(folder: Path) -> Iterator[S3]:
    """Enforces signatures, except for reading the bucket "open"."""
    keys = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
    identities = [
        {"name": "owner", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]},
        {"name": "anonymous", "actions": ["Read:open", "List:open"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = {
        **ports,
        "ip": HOST,
        "ip.bind": HOST,
        "dir": folder,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 2000,
        "volume.max": 100,
        "volume.minFreeSpace": "100MiB",
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
        "s3.config": "s3.json",
    }
    command = [str(WEED), "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    server = S3(ports["s3.port"], ports["filer.port"])

    def is_ready() -> bool:
        return request(server.port, "GET", "/") > 0 and server.put("open/ready", bytes(10_000))

    try:
        with running(command, folder, is_ready) as process:
            yield server._replace(process=process)
    finally:
        for part in parts:
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(True)
