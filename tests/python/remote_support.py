"""Fixtures and data for the tests of URLs."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import feedline as fl
import servers
import writers as w
from proxy import Proxy
from servers import HOST

_SERVICES = (
    "AWS_",
    "GS_",
    "CLOUDSDK_",
    "HF_TOKEN",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "SSL_CERT_FILE",
)


class Web(NamedTuple):
    port: int
    tls_port: int
    certificate: Path


@pytest.fixture(autouse=True)
def no_service_settings(monkeypatch):
    """Whatever the developer's own are, nothing leaves loopback."""
    for name in list(os.environ):
        if name.startswith(_SERVICES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # For Amazon's own client.
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    closed = f"http://{HOST}:{servers.free_ports(1)[0]}"
    for name in "AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST", "HF_ENDPOINT":
        monkeypatch.setenv(name, closed)


@pytest.fixture(scope="session")
def web(tmp_path_factory):
    """Serves every test's `tmp_path`."""
    folder = tmp_path_factory.mktemp("nginx")
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        f"-addext subjectAltName=IP:{HOST} -keyout key.pem -out certificate.pem".split(),
        cwd=folder,
        check=True,
        capture_output=True,
    )
    port, tls_port = servers.free_ports(2)
    site = f"""server {{
        listen {HOST}:{port}; listen {HOST}:{tls_port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        absolute_redirect off; root {tmp_path_factory.getbasetemp()};
    }}"""
    with servers.nginx(folder, port, site):
        yield Web(port, tls_port, folder / "certificate.pem")


@pytest.fixture
def proxy(web):
    with Proxy(web.port) as running:
        yield running


@pytest.fixture
def url(proxy, tmp_path):
    """That of `tmp_path`, through the proxy."""
    return f"{proxy.url}/{tmp_path.name}"


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if servers.WEED is None:
        assert "FEEDLINE_TEST_SERVERS" not in os.environ, "SeaweedFS is required, and not installed"
        pytest.skip("there is no S3 server: ./run test installs SeaweedFS if it finds micromamba")
    with servers.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.ACCESS_KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET_KEY)
    return s3_server


@pytest.fixture
def publish(s3, tmp_path):
    """Uploads `tmp_path`, and gives its URL."""
    return lambda: s3.upload(tmp_path, f"data/{tmp_path.name}")


def write_tars(folder, shards, samples, size, seed=0):
    """Sample i has the class i, and about `size` random bytes."""
    rng = np.random.default_rng(seed)
    for shard in range(shards):
        members = []
        for i in range(shard * samples, (shard + 1) * samples):
            noise = rng.bytes(rng.integers(size // 2, size * 3 // 2))
            members += [(f"{i}.cls", b"%d" % i), (f"{i}.bin", noise)]
        (folder / f"{shard}.tar").write_bytes(w.tar(members))
    return f"{{0..{shards - 1}}}.tar"


def contents(dataset, batch_size=16, **options):
    """Every byte of an epoch."""
    with fl.Loader(dataset, batch_size, **options) as loader:
        return epoch_of(loader)


def epoch_of(loader):
    return [
        {name: [np.asarray(row).tobytes() for row in rows] for name, rows in batch.items()}
        for batch in loader
    ]
