"""Servers and object stores as they really behave."""

import email.utils
import json
import os
import sys
import time
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

import feedline as fl
import writers as w
from hub_mock import send
from proxy import Proxy
from remote_support import contents, write_tars
from servers import ACCESS_KEY, HOST, SECRET_KEY

TAR = w.tar([("0.cls", b"7")])


def serving(folder, prefix=""):
    def answer(request):
        path = folder / urlsplit(request.path).path.removeprefix(prefix)[1:]
        return send(path, request) if path.is_file() else 404

    return answer


def listing(keys=(), prefixes=(), token=None):
    body = "".join(f"<Contents><Key>{k}</Key><Size>{len(TAR)}</Size></Contents>" for k in keys)
    body += "".join(f"<CommonPrefixes><Prefix>{p}</Prefix></CommonPrefixes>" for p in prefixes)
    if token:
        body += (
            f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
        )
    return 200, {}, f"<ListBucketResult>{body}</ListBucketResult>".encode()


@pytest.fixture
def bucket(tmp_path, proxy):
    """A mock that has s3://data/a.tar, whoever asks."""
    (tmp_path / "a.tar").write_bytes(TAR)
    proxy.spoil = serving(tmp_path, "/data")
    return proxy


def test_a_signed_address_is_kept_until_it_is_refused(tmp_path, url, proxy, web):
    shards = write_tars(tmp_path, 2, 100, 40_000)
    secret = ["first"]
    with Proxy(web.port) as target:
        proxy.spoil = lambda r: (
            307,
            {"Location": f"{target.url}{r.path}?for={secret[0]}{r.headers.get('Range', '')}"},
            b"",
        )
        target.spoil = lambda r: None if r.path.endswith(f"?for={secret[0]}") else 403
        dataset = fl.open(f"{url}/{shards}")
        assert (
            sum(
                "Range" not in request.headers
                for request in proxy.requests
                if ".tar" in request.path
            )
            == 2
        )
        proxy.requests.clear()
        expected = contents(fl.open(tmp_path / shards), shuffle=True)
        assert contents(dataset, shuffle=True) == expected and proxy.requests == []
        secret[0] = "second"
        assert contents(dataset, shuffle=True) == expected and 1 <= len(proxy.requests) <= 2
        target.spoil = lambda _: 403
        with pytest.raises(fl.StorageError, match="access is denied"):
            contents(dataset)


def test_redirects_that_lead_nowhere(url, proxy):
    for location, cause in ("/again", "too often"), ("file:///etc/passwd", "not HTTP"):
        proxy.spoil = lambda _, location=location: (302, {"Location": location}, b"")
        with pytest.raises(fl.StorageError, match=cause):
            fl.open(f"{url}/a.tar")


def test_mirrors_have_versions_of_their_own(tmp_path, proxy):
    records = np.random.default_rng(0).bytes(3_000_000)
    for mirror in "a", "b":
        (tmp_path / mirror).write_bytes(records)
    chosen = ["a"]

    def answer(request):
        if request.path == "/records":
            return 302, {"Location": f"/{chosen[0]}"}, b""
        return serving(tmp_path)(request) if request.path == f"/{chosen[0]}" else 410

    proxy.spoil = answer
    dataset = fl.open(f"{proxy.url}/records", record_bytes=1000)
    chosen[0] = "b"
    assert bytes(dataset[2999]["record"]) == records[-1000:]
    os.utime(tmp_path / "b", (0, 0))
    with pytest.raises(fl.StorageError, match="has changed"):
        dataset[0]


@pytest.mark.parametrize("header", ["RateLimit", "date"])
def test_a_pause_that_is_asked_for_outlasts_the_timeout(header, bucket, capfd):
    usual, until = bucket.spoil, time.monotonic() + 0.9
    headers = {"RateLimit": '"pages";r=9;t=200, "api";r=0;t=1'}
    if header == "date":
        headers = {
            name: email.utils.formatdate(seconds, usegmt=True)
            for name, seconds in [("Date", 1000), ("Retry-After", 1001)]
        }
    bucket.spoil = lambda request: (429, headers, b"") if request.time < until else usual(request)
    fl.configure(timeout=0.05)
    assert fl.open(f"{bucket.url}/data/a.tar")[0]["cls"] == 7
    assert bucket.requests[1].time >= until and "waiting 1 s" in capfd.readouterr().err
    bucket.spoil = lambda _: (429, {"Retry-After": 86400}, b"")
    with pytest.raises(fl.StorageError, match="asks for a pause of 86400 s"):
        fl.open(f"{bucket.url}/data/a.tar")


@pytest.mark.parametrize("fault", ["no ranges", "chunked"])
def test_a_server_without_ranges_sends_each_file_whole(fault, tmp_path, url, proxy):
    rng = np.random.default_rng(0)
    (tmp_path / "a.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in range(200_000)))
    for name, size in ("a.jpg", 3_000_000), ("b.jpg", 10), ("c.jpg", 0):
        (tmp_path / name).write_bytes(rng.bytes(size))
    (tmp_path / "list.txt").write_text("a.jpg 0\nb.jpg 1\nc.jpg 2\n")
    proxy.spoil = lambda _: fault
    assert contents(fl.open(f"{url}/list.txt")) == contents(fl.open(tmp_path / "list.txt"))
    assert fl.open(f"{url}/a.jsonl").column("n").tolist() == list(range(200_000))
    assert sum(request.path.endswith("jsonl") for request in proxy.requests) <= 4


@pytest.mark.parametrize("kind", ["parquet", "arrow", "jsonl", "csv"])
def test_tables_in_a_bucket(kind, tmp_path, publish):
    rng = np.random.default_rng(0)
    for shard in range(2):
        texts = [f"x{rng.bytes(rng.integers(30_000)).hex()}" for _ in range(200)]
        frame = pa.table({"text": texts, "n": range(200)}).to_pandas()
        path = tmp_path / f"{shard}.{kind}"
        if kind == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif kind == "arrow":
            frame.to_feather(path, compression="uncompressed" if shard else "lz4")
        else:
            getattr(frame, f"to_{kind}")(path, index=False)
    assert contents(fl.open(publish()), shuffle=True) == contents(fl.open(tmp_path), shuffle=True)


def test_a_thousand_shards_open_by_their_footers(tmp_path, url, proxy):
    pq.write_table(pa.table({"cell": [os.urandom(500_000)], "n": [1]}), tmp_path / "0.parquet")
    for shard in range(1, 1000):
        (tmp_path / f"{shard}.parquet").hardlink_to(tmp_path / "0.parquet")
    assert len(fl.open(f"{url}/{{0..999}}.parquet")) == 1000
    assert len(proxy.requests) < 2010 and proxy.bytes_asked() < 1000 * 34_000


def test_signatures_are_botocores(bucket, monkeypatch):
    usual = bucket.spoil

    def answer(request):
        query = parse_qs(urlsplit(request.path).query)
        if "list-type" not in query:
            return usual(request._replace(path="/data/a.tar")) if ".tar" in request.path else 404
        if query.get("continuation-token") == ["a+b/c= d"]:
            return listing(["c++ é/2.tar"], ["c++ é//"])
        return listing(["c++ é/1.tar"], token="a+b/c= d")

    bucket.spoil = answer
    keys = {"access_key": "id", "secret_key": "secret" * 20, "token": "a+b"}
    fl.configure(endpoint=bucket.url, credentials=lambda: keys)
    assert len(fl.open("s3://data/c++ é")) == 2
    signer = S3SigV4Auth(Credentials(**keys), "s3", "us-east-1")
    for sent in bucket.requests:
        own = {k: v for k, v in sent.headers.items() if k.startswith("x-amz-")}
        request = AWSRequest("GET", bucket.url + sent.path, own)
        request.context["timestamp"] = own["x-amz-date"]
        text = signer.string_to_sign(request, signer.canonical_request(request))
        assert sent.headers["Authorization"].endswith(signer.signature(text, request))


def test_a_bucket_in_another_region(bucket):
    usual = bucket.spoil
    moved = 301, {"x-amz-bucket-region": "eu-west-3"}, b""
    bucket.spoil = lambda r: usual(r) if "/eu-west-3/" in r.headers["Authorization"] else moved
    fl.configure(endpoint=bucket.url, credentials=lambda: {"access_key": "a", "secret_key": "b"})
    assert fl.open("s3://data/a.tar")[0]["cls"] == 7
    assert sum("/us-east-1/" in r.headers["Authorization"] for r in bucket.requests) == 1


@pytest.fixture
def configure_aws(tmp_path, monkeypatch, bucket):
    def configure(text):
        (tmp_path / "config").write_text(text)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))

    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.url)
    return configure


def test_a_profile_that_runs_a_program(configure_aws, bucket, tmp_path, monkeypatch):
    keys = {"Version": 1, "AccessKeyId": "from-program", "SecretAccessKey": "b"}
    (tmp_path / "keys.json").write_text(json.dumps(keys))
    configure_aws(f"[default]\ncredential_process = cat {tmp_path}/keys.json\n")
    fl.open("s3://data/a.tar")
    assert {request.access_key for request in bucket.requests} == {"from-program"}
    monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    with pytest.raises(fl.OptionError, match="install botocore"):
        fl.open("s3://data/a.tar")


def test_a_profile_that_assumes_a_role(configure_aws, bucket, monkeypatch):
    answer = (
        b"<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>of-role</AccessKeyId>"
        b"<SecretAccessKey>b</SecretAccessKey><SessionToken>c</SessionToken>"
        b"<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>"
        b"</AssumeRoleResponse>"
    )

    def assume(handler):
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.answer(200, {}, answer)

    monkeypatch.setattr(bucket.RequestHandlerClass, "do_POST", assume, raising=False)
    role = "role_arn = arn:aws:iam::123456789012:role/reader\n"
    configure_aws(
        f"[default]\n{role}source_profile = base\nregion = us-east-1\n"
        f"[profile instance]\n{role}credential_source = Ec2InstanceMetadata\n"
        "[profile base]\naws_access_key_id = base\naws_secret_access_key = b\n"
    )
    fl.open("s3://data/a.tar")
    assert {request.access_key for request in bucket.requests} == {"of-role"}
    monkeypatch.setenv("AWS_PROFILE", "instance")
    with pytest.raises(fl.OptionError, match="needs a metadata service"):
        fl.open("s3://data/a.tar")


def test_a_services_section_and_virtual_addressing(configure_aws, bucket, tmp_path, monkeypatch):
    closed = os.environ["HF_ENDPOINT"]
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    # libcurl takes every name under localhost for loopback.
    configure_aws(
        f"[default]\nservices = own\nendpoint_url = {closed}\ns3 =\n  addressing_style = virtual\n"
        f"[services own]\ns3 =\n  endpoint_url = {bucket.url.replace(HOST, 'localhost')}\n"
        f"sts =\n  endpoint_url = {closed}\n"
    )
    bucket.spoil = serving(tmp_path)
    assert fl.open("s3://data/a.tar")[0]["cls"] == 7
    assert bucket.requests[0].headers["Host"].startswith("data.localhost:")


def test_keys_that_are_replaced_in_the_environment(bucket, tmp_path, monkeypatch):
    (tmp_path / "records").write_bytes(bytes(9_000_000))
    usual, valid = bucket.spoil, ["old"]
    bucket.spoil = lambda request: usual(request) if request.access_key in valid else 403
    for name, value in (
        ("ENDPOINT_URL", bucket.url),
        ("ACCESS_KEY_ID", "old"),
        ("SECRET_ACCESS_KEY", "b"),
    ):
        monkeypatch.setenv(f"AWS_{name}", value)
    dataset = fl.open("s3://data/records", record_bytes=1000)
    valid[0] = "new"
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "new")
    assert not dataset[0]["record"].any()
    # These are for another server.
    monkeypatch.setenv("AWS_ENDPOINT_URL", os.environ["HF_ENDPOINT"])
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "other")
    valid[0] = "other"
    with pytest.raises(fl.StorageError, match="access is denied"):
        dataset[-1]


def test_google_with_keys(tmp_path, publish, s3, monkeypatch):
    write_tars(tmp_path, 2, 5, 100)
    url = publish().replace("s3://", "gs://")
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", s3.endpoint)
    with pytest.raises(fl.StorageError, match="there are no credentials"):
        fl.open(url)
    monkeypatch.setenv("GS_ACCESS_KEY_ID", ACCESS_KEY)
    monkeypatch.setenv("GS_SECRET_ACCESS_KEY", SECRET_KEY)
    assert contents(fl.open(url)) == contents(fl.open(tmp_path))


def test_google_with_a_bearer_token(bucket, monkeypatch):
    usual = bucket.spoil
    bucket.spoil = lambda r: usual(r) if r.headers.get("Authorization") == "Bearer valid" else 401
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", bucket.url)
    tokens = iter(["expired", "valid"])
    fl.configure(endpoint=bucket.url, credentials=lambda: {"token": next(tokens, "valid")})
    assert fl.open("gs://data/a.tar")[0]["cls"] == 7
    with pytest.raises(fl.StorageError):
        fl.open("s3://data/a.tar")
    assert "Authorization" not in bucket.requests[-1].headers
    fl.configure(credentials=lambda: {"access_key": "amazon", "secret_key": "b", "token": "c"})
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "valid")
    assert len(fl.open("gs://data/a.tar")) == 1
