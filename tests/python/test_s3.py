"""s3:// against SeaweedFS, which checks signatures."""

import datetime
import itertools
import pickle
import random
import time
import types
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import botocore.config
import botocore.session
import numpy as np
import pytest

import feedline as fl
import writers as w
from images import encode, make_image
from proxy import FAULTS, Proxy
from remote_support import contents, write_tars
from servers import ACCESS_KEY, SECRET_KEY
from support import write
from test_every_reader import CASES, numbers_in, open_case, write_shard
from test_http import write_speech
from videos import write_video

KEYS = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}


@pytest.fixture
def s3_proxy(s3):
    with Proxy(s3.port) as proxy:
        fl.configure(endpoint=proxy.url)
        yield proxy


@pytest.fixture
def tar(tmp_path, publish, monkeypatch):
    """The URL of a tar of five samples, with no keys left in the variables."""
    write_tars(tmp_path, 1, 5, 100)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    return f"{publish()}/0.tar"


def s3_error(status, code, more="", headers=None):
    return status, headers or {}, f"<Error><Code>{code}</Code>{more}</Error>".encode()


@pytest.mark.parametrize("kind", CASES)
def test_a_folder_of_any_container(kind, tmp_path, publish):
    for prefix, numbers in {"0": range(7), "1": range(7, 8), "2": range(8, 20)}.items():
        write_shard(kind, tmp_path, numbers, prefix)
    remote = open_case(kind, publish(), detect=True)
    assert numbers_in(kind, remote) == list(range(20))
    assert contents(remote, 3, shuffle=True) == contents(open_case(kind, tmp_path), 3, shuffle=True)


def test_class_folders_globs_and_odd_keys(tmp_path, publish):
    names = ["cat/1.jpg", "cat/deep/a b+c.jpg", "dog/é&=%41#.jpg", "dog/x?.jpg", "d e+/1.jpg"]
    write(tmp_path, [*names, "cat/.hidden.jpg", "dog/notes.txt"])
    write(tmp_path, {"dog/empty.jpg": b"", "dog/list.lst": b"../cat/1.jpg 4\n./x?.jpg 5\n"})
    root = publish()
    for pattern in (
        "",
        "/",
        "/*/*.jpg",
        "/**/[1x]*.jpg",
        "/{dog,d e+}",
        "/dog/x?.jpg",
        "/dog/list.lst",
    ):
        remote, local = fl.open(root + pattern), fl.open(f"{tmp_path}{pattern}")
        assert contents(remote) == contents(local)
        assert remote.metadata == local.metadata
        assert fl.Loader(remote).state_dict() == fl.Loader(local).state_dict()


@pytest.mark.parametrize("kind", ["nemo_asr", "sequence", "video"])
def test_speech_frames_and_videos_keep_their_own_endpoint(kind, tmp_path, publish, proxy):
    name, options = "", {"sequence_length": 3}
    if kind == "nemo_asr":
        name, options = write_speech(tmp_path, 5), {}
    elif kind == "sequence":
        write(tmp_path, {f"a/{i}.png": encode(make_image(seed=i)) for i in range(9)})
    else:
        write_video(tmp_path / "a/b.mp4")
    remote = fl.open(f"{publish()}/{name}", kind, **options)
    fl.configure(endpoint=proxy.url)
    local = fl.open(tmp_path / name, kind, **options)
    assert contents(remote, 2, shuffle=True) == contents(local, 2, shuffle=True)
    assert not proxy.requests


def test_a_listing_of_several_pages_also_gives_the_sizes(tmp_path, publish, s3_proxy):
    write(tmp_path, [f"a+b {i:04}.jpg" for i in range(1003)])
    dataset = fl.open(publish())
    assert len(dataset) == 1003
    assert any("continuation-token" in request.path for request in s3_proxy.requests)
    s3_proxy.requests.clear()
    assert bytes(dataset[1002]["image"]) == b"a+b 1002.jpg"
    assert len(s3_proxy.requests) == 1


def test_what_amazons_own_client_uploads_in_parts_and_presigns(s3):
    client = botocore.session.Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=s3.endpoint,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=botocore.config.Config(signature_version="s3v4"),
    )
    data = random.Random(0).randbytes(6 * 2**20)
    client.create_bucket(Bucket="parts")
    where = {"Bucket": "parts", "Key": "a/records"}
    upload = {**where, "UploadId": client.create_multipart_upload(**where)["UploadId"]}
    parts = [
        {"PartNumber": n, "ETag": client.upload_part(**upload, PartNumber=n, Body=part)["ETag"]}
        for n, part in [(1, data[: 5 * 2**20]), (2, data[5 * 2**20 :])]
    ]
    client.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts})
    for url in "s3://parts", client.generate_presigned_url("get_object", where):
        assert fl.open(url, record_bytes=2**19).column("record").tobytes() == data


def test_with_a_tenth_of_requests_failing(tmp_path, publish, s3_proxy):
    write_tars(tmp_path, 4, 75, 50_000)
    rng, faults, met = random.Random(1), itertools.cycle(FAULTS), []
    s3_proxy.spoil = lambda _: (met.append(next(faults)) or met[-1]) if rng.random() < 0.1 else None
    fl.configure(timeout=2)
    assert contents(fl.open(publish()), shuffle=True) == contents(fl.open(tmp_path), shuffle=True)
    assert set(met) == set(FAULTS)


def test_an_object_that_is_replaced(tmp_path, publish):
    write(tmp_path, {"a.jpg": b"old"})
    dataset = fl.open(publish())
    write(tmp_path, {"a.jpg": b"new"})
    publish()
    with pytest.raises(fl.StorageError, match="has changed"):
        dataset[0]


def test_wrong_buckets_keys_and_credentials(tar, s3):
    with pytest.raises(fl.StorageError, match="there are no credentials"):
        fl.open(tar)
    for change, cause in [("access_key", "does not know"), ("secret_key", "does not fit")]:
        fl.configure(credentials=lambda change=change: KEYS | {change: "hunter2"})
        with pytest.raises(fl.StorageError, match=cause) as raised:
            fl.open(tar)
        assert "hunter2" not in str(raised.value)
    fl.configure(credentials=lambda: KEYS)
    for url, cause in [(f"{tar}x", "No such file"), (f"{tar}x*", "nothing matches")]:
        with pytest.raises(fl.NotFoundError, match=cause):
            fl.open(url)
    for url in "s3://none", "s3://none/a.tar":
        with pytest.raises(fl.NotFoundError, match="no such bucket"):
            fl.open(url)
    with pytest.raises(fl.OptionError, match="not the name of a bucket"):
        fl.open("s3://a@b/a.tar")


@pytest.mark.parametrize(
    "answer",
    [
        s3_error(400, "AuthorizationHeaderMalformed", "<Region>eu-west-3</Region>"),
        s3_error(301, "PermanentRedirect", headers={"x-amz-bucket-region": "eu-west-3"}),
    ],
)
def test_another_region_is_tried_once(answer, proxy):
    fl.configure(endpoint=proxy.url, credentials=lambda: KEYS)
    proxy.spoil = lambda _: answer
    with pytest.raises(fl.StorageError, match=r"(?i)bucket is elsewhere|refused"):
        fl.open("s3://data/a.tar")
    assert len(proxy.requests) == 2
    assert "/eu-west-3/s3/" in proxy.requests[1].headers["Authorization"]


def test_a_token_is_signed_and_follows_no_redirect(proxy, web):
    fl.configure(endpoint=proxy.url, credentials=lambda: KEYS | {"token": "hunter2"})
    with Proxy(web.port) as other:
        proxy.spoil = lambda request: (307, {"Location": other.url + request.path}, b"")
        with pytest.raises(fl.StorageError, match="the bucket is elsewhere"):
            fl.open("s3://data/a.tar")
        assert other.requests == []
    headers = proxy.requests[0].headers
    assert headers["x-amz-security-token"] == "hunter2"
    assert "x-amz-security-token" in headers["Authorization"]


def test_an_open_bucket_needs_no_credentials(s3, s3_proxy):
    s3.put("open/tars/a.tar", w.tar([("0.cls", b"7")]))
    fl.configure(credentials=lambda: None)
    assert fl.open("s3://open/tars")[0]["cls"] == 7
    assert not any("Authorization" in request.headers for request in s3_proxy.requests)


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n"), lambda text: text.strip()]
)
def test_profiles(save, tar, tmp_path, s3_proxy, monkeypatch):
    fl.configure(endpoint=None)
    files = {
        "AWS_CONFIG_FILE": "[default]\nregion = us-west-1\n"
        "[profile work]\n# region = none\nregion=eu-west-3\n",
        "AWS_SHARED_CREDENTIALS_FILE": "[default]\naws_access_key_id = a\naws_secret_access_key=b\n"
        f"\n[work]\nAWS_ACCESS_KEY_ID = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n",
    }
    for variable, text in files.items():
        (tmp_path / variable).write_bytes(save(text).encode())
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3_proxy.url)
    with pytest.raises(fl.StorageError, match="does not know the access key"):
        fl.open(tar)
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert len(fl.open(tar)) == 5
    assert "/eu-west-3/s3/" in s3_proxy.requests[-1].headers["Authorization"]
    monkeypatch.setenv("AWS_PROFILE", "play")
    with pytest.raises(fl.OptionError, match="no such profile"):
        fl.open(tar)


def test_credentials_are_asked_for_again_when_they_expire(tar):
    calls = []

    def credentials():
        calls.append(datetime.datetime.now(datetime.UTC))
        lifetime = datetime.timedelta(hours=len(calls) - 1)
        return types.SimpleNamespace(**KEYS, expiry_time=calls[-1] + lifetime)

    fl.configure(credentials=credentials)
    dataset = fl.open(tar)
    time.sleep(1.05)
    contents(dataset)
    contents(dataset)
    assert len(calls) == 2
    assert SECRET_KEY.encode() not in pickle.dumps(dataset)


def test_credentials_that_are_refused_mid_run_are_renewed(tar, tmp_path, s3_proxy):
    keys = dict(KEYS)
    fl.configure(credentials=lambda: keys)
    keys["token"] = "old"
    refusal = s3_error(400, "ExpiredToken", "<Token-0>old</Token-0>")
    dataset = fl.open(file_root=tar.removesuffix("/0.tar"), files=["0.tar", "0.tar"])
    s3_proxy.spoil = lambda request: refusal if "x-amz-security-token" in request.headers else None
    with pytest.raises(fl.StorageError, match="the credentials have expired"):
        contents(dataset)
    del keys["token"]
    assert contents(dataset)[0]["image"] == [(tmp_path / "0.tar").read_bytes()] * 2


def test_a_credentials_function_that_goes_wrong(proxy):
    fl.configure(endpoint=proxy.url, credentials=lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        contents(fl.open(file_root="s3://data", files=["a.jpg"]), on_error="skip")
    for given, cause in [
        (("hunter2", "hunter2"), "must return"),
        (KEYS | {"token": "hunter2\r\nHost: other"}, "line break"),
        (KEYS | {"expiry_time": "soon"}, "expiry_time"),
    ]:
        fl.configure(credentials=lambda given=given: given)
        with pytest.raises(fl.OptionError, match=cause) as raised:
            fl.open("s3://data/a.tar")
        assert "hunter2" not in str(raised.value)
    assert proxy.requests == []


def open_every_kind(folder, url):
    """Datasets that go on opening files after they were opened themselves."""
    shards = write_tars(folder, 3, 4, 100)
    write(folder, ["a.jpg", "b.jpg"])
    for name in "a.npy", "b.npy":
        np.save(folder / name, np.arange(3))
    write_video(folder / "a.mp4")
    return [
        fl.open(f"{url}/{shards}", samples_per_shard=4),
        fl.open(file_root=url, files=["a.jpg", "b.jpg"]),
        fl.readers.numpy(file_root=url, files=["a.npy", "b.npy"]),
        fl.open(f"{url}/{write_speech(folder, 3)}"),
        fl.open(file_root=url, filenames=["a.mp4"], sequence_length=2, clips="uniform"),
    ]


def test_datasets_never_mix_their_credentials(tmp_path, proxy):
    datasets = {}
    for key in "first", "second":
        fl.configure(endpoint=proxy.url, credentials=lambda key=key: KEYS | {"access_key": key})
        (tmp_path / key).mkdir()
        datasets[key] = open_every_kind(tmp_path / key, f"s3://{tmp_path.name}/{key}")
    fl.configure(credentials=lambda: KEYS | {"access_key": "unused"})
    fl.open(tmp_path / "first/0.tar")
    proxy.requests.clear()

    pairs = list(zip(*datasets.values(), strict=True))
    for dataset in itertools.chain(*pairs):
        dataset[0]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda dataset: dataset[-1], itertools.chain(*pairs)))
    for first, second in pairs:
        contents(fl.concat([first, second]), 2, shuffle=True, num_threads=3)
        assert contents(first.cache("disk")) == contents(second.cache("disk"))
    signed = {(request.path.split("/")[2], request.access_key) for request in proxy.requests}
    assert signed == {("first", "first"), ("second", "second")}


def test_a_dataset_keeps_the_endpoint_under_which_it_was_opened(tmp_path, publish, proxy):
    name = write_tars(tmp_path, 3, 5, 100)
    write(tmp_path, ["photos/a.jpg"])
    root = publish()
    shards, files = fl.open(f"{root}/{name}", samples_per_shard=5), fl.open(f"{root}/photos")
    fl.configure(endpoint=proxy.url)
    with pytest.raises(fl.NotFoundError):
        fl.open(root)
    assert shards.column("cls").tolist() == list(range(15))
    assert bytes(files[0]["image"]) == b"photos/a.jpg"


def bucket_of(objects):
    """Answers as Amazon does. SeaweedFS cannot hold an object and a folder of one name."""

    def answer(request):
        path, _, query = request.path.partition("?")
        if not query:
            contents = objects.get(path.split("/", 2)[2])
            if not contents:
                return s3_error(404, "NoSuchKey") if contents is None else (416, {}, b"")
            part = contents[request.range.start : request.range.stop]
            extent = f"{request.range.start}-{request.range.start + len(part) - 1}/{len(contents)}"
            return 206, {"Content-Range": f"bytes {extent}", "ETag": '"1"'}, part
        (prefix,) = urllib.parse.parse_qs(query, keep_blank_values=True)["prefix"]
        below = {key[len(prefix) :] for key in objects if key.startswith(prefix)}
        entries = {
            f"<CommonPrefixes><Prefix>{prefix}{name.partition('/')[0]}/</Prefix></CommonPrefixes>"
            if "/" in name
            else f"<Contents><Key>{prefix}{name}</Key><ETag>1</ETag>"
            f"<Size>{len(objects[prefix + name])}</Size></Contents>"
            for name in below
        }
        return 200, {}, f"<ListBucketResult>{''.join(sorted(entries))}</ListBucketResult>".encode()

    return answer


@pytest.mark.parametrize("marker", [b"", b"a note"])
@pytest.mark.parametrize("pattern", ["t/", "t/*", "t/*/*.jpg", "t/**/*.jpg", "t/{cat,dog}/"])
def test_an_object_with_the_name_of_a_folder(proxy, marker, pattern):
    images = {"t/cat/1.jpg": b"1", "t/dog/2.jpg": b"2"}
    proxy.spoil = bucket_of({"t": marker, "t/cat": marker, **images})
    fl.configure(endpoint=proxy.url)
    dataset = fl.open(f"s3://bucket/{pattern}")
    assert dataset.metadata["classes"] == ["cat", "dog"]
    assert [(bytes(s["image"]), s["label"]) for s in dataset] == [(b"1", 0), (b"2", 1)]


def test_a_marker_is_no_shard(proxy):
    proxy.spoil = bucket_of({"t/day": b"", "t/day/0": w.tfrecord([w.example({"n": [7]})])})
    fl.configure(endpoint=proxy.url)
    assert list(fl.open("s3://bucket/t")) == [{"n": 7}]
