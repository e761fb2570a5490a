"""Readers on URLs, against nginx behind a proxy that sees and spoils the requests."""

import collections
import gzip
import itertools
import json
import os
import pickle
import random
import time
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
import writers as w
from images import encode, make_image
from proxy import FAULTS, Proxy
from remote_support import contents, epoch_of, write_tars
from servers import HOST, free_ports
from support import run_python, write
from test_every_reader import CASES, numbers_in, open_case, write_shard
from waveforms import manifest, stored, waveform

MIB = 2**20


def write_list(folder, count, size, seed=0):
    rng = np.random.default_rng(seed)
    write(folder, {f"{i}.jpg": rng.bytes(rng.integers(0, 2 * size)) for i in range(count)})
    (folder / "list.txt").write_text("".join(f"{i}.jpg {i}\n" for i in range(count)))
    return "list.txt"


def write_records(folder, count, size):
    (folder / "records").write_bytes(np.random.default_rng(0).bytes(count * size))


@pytest.mark.parametrize("kind", CASES)
def test_every_container_reads_as_from_disk(kind, tmp_path, url):
    for prefix, numbers in {"0": range(7), "1": range(7, 8), "2": range(8, 20)}.items():
        write_shard(kind, tmp_path, numbers, prefix)
    remote = open_case(kind, f"{url}/{{0..2}}{CASES[kind].name}", detect=True)
    assert numbers_in(kind, remote) == list(range(20))
    local = open_case(kind, f"{tmp_path}/{{0..2}}{CASES[kind].name}")
    assert contents(remote, 3, shuffle=True) == contents(local, 3, shuffle=True)
    assert fl.Loader(remote).state_dict() == fl.Loader(local).state_dict()
    assert numbers_in(kind, pickle.loads(pickle.dumps(remote))) == list(range(20))


def test_names_stay_text(tmp_path, url):
    names = ["a b/1#2.jpg", "100%.jpg", "%41.jpg", "what?.jpg", "é+&=;.jpg", "{1,2}.jpg"]
    write(tmp_path, names)
    (tmp_path / "list.txt").write_text("".join(f"{name} 0\n" for name in names))
    for dataset in fl.open(f"{url}/list.txt"), fl.open(url, files=names):
        assert [row for batch in contents(dataset) for row in batch["image"]] == [
            name.encode() for name in names
        ]
    typed = fl.open([f"{url}/100%25.jpg", f"{url}/%c3%a9+&=;.jpg?v=1/2"])
    assert [bytes(sample["image"]).decode() for sample in typed] == [names[1], names[4]]


def test_arrays_and_coco(tmp_path, url):
    for i in range(3):
        np.save(tmp_path / f"{i}.npy", np.full((300, 400), i))
        np.savez_compressed(tmp_path / f"{i}.npz", a=[i], b=np.arange(i, i + 5))
    write(tmp_path, {"val/a.png": encode(make_image())})
    images = [{"id": 1, "file_name": "a.png", "height": 48, "width": 64}]
    write(tmp_path, {"annotations/x_val.json": json.dumps({"images": images}).encode()})
    for name in "{0..2}.npy", "{0..2}.npz", "annotations/x_val.json":
        assert contents(fl.open(f"{url}/{name}")) == contents(fl.open(f"{tmp_path}/{name}"))


def write_speech(folder, count):
    write(folder, {f"{i}.flac": stored(waveform(900, seed=i), 8000, "FLAC") for i in range(count)})
    lines = [{"audio_filepath": f"{i}.flac", "text": f"{i}"} for i in range(count)]
    write(folder, {"a.json": manifest(*lines, {**lines[0], "offset": 0.05})})
    return "a.json"


def test_speech_is_asked_for_early_and_once(tmp_path, url, proxy):
    dataset = fl.open(f"{url}/{write_speech(tmp_path, 60)}")
    with fl.Loader(dataset, 2, num_threads=1, prefetch=1) as loader:
        next(iter(loader))
        wait_until(lambda: any(r.path.endswith("/59.flac") for r in proxy.requests))
    asked = collections.Counter(r.path for r in proxy.requests if r.path.endswith(".flac"))
    assert max(asked.values()) == 1
    assert contents(dataset) == contents(fl.open(tmp_path / "a.json"))


def test_a_stream_longer_than_the_read_ahead_is_fetched_once(tmp_path, url, proxy):
    data = np.random.default_rng(0).bytes(20 * MIB)
    (tmp_path / "a.gz").write_bytes(gzip.compress(data, 0))
    dataset = fl.readers.fixed_length(f"{url}/a.gz", record_bytes=MIB, encoding="gzip")
    assert dataset.column("record").tobytes() == data
    assert proxy.bytes_asked() < 21 * MIB and len(proxy.requests) < 30
    assert len(proxy.ports) < 10


def test_the_coming_files_are_asked_for_early_and_once(tmp_path, url, proxy):
    dataset = fl.open(f"{url}/{write_list(tmp_path, 200, 1000)}")
    with fl.Loader(dataset, 2, shuffle=True, num_threads=1, prefetch=1) as loader:
        next(iter(loader))
        wait_until(lambda: len(proxy.requests) > 200)
    asked = collections.Counter(r.path for r in proxy.requests if r.path.endswith(".jpg"))
    assert max(asked.values()) == 1


def test_a_mosaics_tiles_are_asked_for_early(tmp_path, url, proxy):
    names = [f"{i}.jpg" for i in range(300)]
    write(tmp_path, dict.fromkeys(names, encode(make_image(8, 8), "JPEG")))
    write(tmp_path, {"list.txt": "\n".join(names).encode()})
    mosaics = fl.open(f"{url}/list.txt").mosaic(8)[:60]
    with fl.Loader(mosaics, 1, num_threads=1, prefetch=1) as loader:
        next(iter(loader))
        wait_until(lambda: len({request.path for request in proxy.requests}) > 120)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_read_ahead_keeps_to_its_budget(tmp_path, url, proxy):
    with (tmp_path / "records").open("wb") as file:
        file.truncate(2**34)
    with fl.Loader(fl.open(f"{url}/records", record_bytes=MIB), 2, shuffle=True) as loader:
        next(iter(loader))
        wait_until(lambda: proxy.bytes_asked() > 200 * MIB)
        time.sleep(0.5)
        assert proxy.bytes_asked() < 260 * MIB


def test_in_blocks_a_rank_fetches_its_own_runs_in_few_requests(tmp_path, url, proxy):
    write_records(tmp_path, 400_000, 100)
    options = {"shuffle": "blocks", "rank": 1, "world_size": 8}
    local = fl.open(tmp_path / "records", record_bytes=100)
    expected = contents(local, 500, **options)
    assert contents(fl.open(f"{url}/records", record_bytes=100), 500, **options) == expected
    # Of 40 MB, the rank's share is 5, and it reads up to 8 more ahead into the next epoch.
    assert proxy.bytes_asked() < 14e6 and len(proxy.requests) < 1500


def test_members_that_are_left_out_are_not_fetched(tmp_path, url, proxy):
    # With `ext`, opening passes over the file once. Its last request may arrive after it returns.
    dataset = fl.open(f"{url}/{write_tars(tmp_path, 1, 30, 400_000)}", ext=["cls", "bin"])
    size = (tmp_path / "0.tar").stat().st_size
    wait_until(lambda: any(request.range.stop == size for request in proxy.requests))
    proxy.requests.clear()
    labels = [batch["cls"] for batch in fl.Loader(dataset.select("cls"), 30)]
    assert labels[0].tolist() == list(range(30))
    assert proxy.bytes_asked() < 200_000


def test_counted_shards_are_touched_only_when_needed(tmp_path, url, proxy):
    write_tars(tmp_path, 2, 5, 100)
    dataset = fl.open(f"{url}/{{0..99999}}.tar", samples_per_shard=5)
    assert len(dataset) == 500_000
    assert {Path(request.path).name for request in proxy.requests} == {"0.tar"}
    assert dataset[7]["cls"] == 7
    with pytest.raises(fl.NotFoundError, match=r"/2\.tar"):
        contents(dataset, 5, on_error="skip")


@pytest.mark.parametrize("layout", ["tars", "files"])
def test_with_a_tenth_of_requests_failing_an_epoch_is_that_of_the_disk(
    layout, tmp_path, url, proxy
):
    name = (
        write_tars(tmp_path, 4, 75, 50_000) if layout == "tars" else write_list(tmp_path, 300, 9**5)
    )
    rng, faults, met = random.Random(0), itertools.cycle(FAULTS), []
    proxy.spoil = lambda _: (met.append(next(faults)) or met[-1]) if rng.random() < 0.1 else None
    fl.configure(timeout=2)
    remote, local = fl.open(f"{url}/{name}"), fl.open(f"{tmp_path}/{name}")
    assert contents(remote, shuffle=True) == contents(local, shuffle=True)
    assert set(met) == set(FAULTS)


def test_a_transfer_goes_on_from_the_byte_that_it_reached(tmp_path, url, proxy):
    write_records(tmp_path, 1, 100_000)
    dataset = fl.readers.fixed_length(f"{url}/records", record_bytes=100_000)
    proxy.requests.clear()
    proxy.spoil = lambda request: "cut" if len(request.range) > 100 else None
    assert dataset[0]["record"].tobytes() == (tmp_path / "records").read_bytes()
    assert [request.range.start for request in proxy.requests[:3]] == [0, 50_000, 75_000]


def test_retries_back_off_and_heed_retry_after(tmp_path, url, proxy):
    write(tmp_path, ["a.jpg"])
    answers = iter([503] * 4 + [(429, {"Retry-After": 1}, b"")])
    proxy.spoil = lambda _: next(answers, None)
    assert bytes(fl.open(f"{url}/a.jpg")[0]["image"]) == b"a.jpg"
    pauses = np.diff([request.time for request in proxy.requests[:6]])
    assert all(pauses >= [0.02, 0.04, 0.08, 0.16, 1])


@pytest.mark.parametrize(
    ("fault", "cause"), [(503, "answers 503"), ("reset", "tried"), ("stall", "timeout")]
)
def test_a_failing_network_is_never_skipped(fault, cause, tmp_path, url, proxy):
    name = write_list(tmp_path, 8, 1000)
    fl.configure(timeout=0.1)
    loader = fl.Loader(fl.open(f"{url}/{name}"), 4, on_error="skip")
    proxy.spoil = lambda request: fault if request.path.endswith("/1.jpg") else None
    batches = iter(loader)
    with pytest.raises(fl.StorageError, match=rf"/1\.jpg: .*{cause}"):
        next(batches)
    proxy.spoil = lambda _: None
    assert epoch_of(batches) == contents(fl.open(tmp_path / name), 4)
    assert loader.errors == []


def replace(path):
    """With other bytes of the same length. nginx makes its ETag of the time."""
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, (0, 0))


@pytest.mark.parametrize("layout", ["container", "files"])
def test_a_file_that_changes_is_an_error_until_it_is_opened_again(layout, tmp_path, url):
    write_records(tmp_path, 8, 200_000)
    name, changing, options = "records", "records", {"record_bytes": 200_000}
    if layout == "files":
        name, changing, options = write_list(tmp_path, 8, 1000), "3.jpg", {}
    dataset = fl.open(f"{url}/{name}", **options)
    contents(dataset)
    replace(tmp_path / changing)
    with pytest.raises(fl.StorageError, match=f"{changing}: the file has changed"):
        contents(dataset, on_error="skip")
    assert contents(fl.open(f"{url}/{name}", **options)) == contents(
        fl.open(tmp_path / name, **options)
    )


def test_a_change_between_two_attempts_is_no_mixture(tmp_path, url, proxy):
    write(tmp_path, {"a.jpg": bytes(range(250)) * 40})
    dataset = fl.open(file_root=url, files=["a.jpg"])
    # After the question of its size, and half of its bytes.
    turns = iter([lambda: None, lambda: "cut", lambda: replace(tmp_path / "a.jpg")])
    proxy.spoil = lambda _: next(turns)()
    with pytest.raises(fl.StorageError, match="has changed"):
        dataset[0]


def test_wrong_urls(tmp_path, url, proxy):
    with pytest.raises(fl.NotFoundError, match=r"/none\.tar"):
        fl.open(f"{url}/none.tar")
    for listing in url, f"{url}/", f"{url}/*.tar":
        with pytest.raises(fl.OptionError, match="HTTP cannot list"):
            fl.open(listing)
    with pytest.raises(fl.StorageError, match=r"(?i)connect.*tried 3 times"):
        fl.open(f"http://{HOST}:{free_ports(1)[0]}/a.tar")
    with pytest.raises(fl.OptionError, match="ftp:// is not supported"):
        fl.open("ftp://host/a.tar")
    with pytest.raises(fl.OptionError, match="must be a string"):
        fl.open(Path(url))
    proxy.spoil = lambda _: 403
    with pytest.raises(fl.StorageError, match=r"access is denied \(HTTP 403\)"):
        fl.open(f"{url}/a.tar")


@pytest.mark.parametrize("settings", [{"timeout": 0}, {"endpoint": "host"}, {"credentials": "x"}])
def test_wrong_settings(settings):
    before = fl.configure()
    with pytest.raises(fl.OptionError, match=next(iter(settings))):
        fl.configure(**settings)
    assert fl.configure() == before


def test_certificates_are_checked(tmp_path, web, monkeypatch):
    name = write_tars(tmp_path, 1, 5, 100)
    secure = f"https://{HOST}:{web.tls_port}/{tmp_path.name}/{name}"
    with pytest.raises(fl.StorageError, match="certificate"):
        fl.open(secure)
    monkeypatch.setenv("SSL_CERT_FILE", str(web.certificate))
    assert contents(fl.open(secure)) == contents(fl.open(f"{tmp_path}/{name}"))
    with pytest.raises(fl.StorageError, match="certificate"):
        fl.open(secure.replace(HOST, "localhost"))


def test_secrets_stay_out_of_errors_pickles_the_cache_and_other_hosts(
    tmp_path, url, proxy, web, cache_folder
):
    (tmp_path / "a.tar").write_bytes(w.tar([("0.cls", b"0"), ("1.cls", b"bad")]))
    secret = url.replace("//", "//me:hunter2@") + "/a.tar?Signature=hunter2"
    fl.configure(cache_remote=True)
    with Proxy(web.port) as other:
        proxy.spoil = lambda r: (302, {"Location": other.url + r.path.partition("?")[0]}, b"")
        dataset = fl.open(secret)
        assert dataset[0]["cls"] == 0
        for failing in lambda: dataset[1], lambda: fl.open(secret.replace("a.tar", "b.tar")):
            with pytest.raises(fl.Error, match=r"//\*\*\*@.*\.tar\?\*\*\*: ") as raised:
                failing()
            assert "hunter2" not in str(raised.value)
        assert all("Authorization" in request.headers for request in proxy.requests)
        assert other.requests and not any("Authorization" in r.headers for r in other.requests)
    with pytest.raises(fl.OptionError, match="is not pickled"):
        pickle.dumps(dataset.select("cls"))
    assert not any(b"hunter2" in entry.read_bytes() for entry in cache_folder.iterdir())


@pytest.mark.parametrize("layout", ["tars", "files"])
def test_with_the_cache_a_second_epoch_needs_no_network(layout, tmp_path, url, proxy, cache_folder):
    name = (
        write_tars(tmp_path, 2, 40, 60_000) if layout == "tars" else write_list(tmp_path, 12, MIB)
    )
    local = fl.Loader(fl.open(f"{tmp_path}/{name}"), 8, shuffle=True)
    expected = [epoch_of(local), epoch_of(local)]
    fl.configure(cache_remote=True)
    dataset = fl.open(f"{url}/{name}")
    assert contents(dataset, 8, shuffle=True) == expected[0]
    proxy.spoil = lambda _: 403
    loader = fl.Loader(dataset, 8, shuffle=True)
    loader.set_epoch(1)
    assert epoch_of(loader) == expected[1]

    # Another process asks only which versions there are.
    proxy.spoil = lambda _: None
    proxy.requests.clear()
    code = "fl.configure(cache_remote=True); list(fl.Loader(fl.open(sys.argv[1]), 8))"
    run_python(code, f"{url}/{name}")
    assert {len(request.range) for request in proxy.requests} == {1}

    for entry in cache_folder.iterdir():
        with entry.open("r+b") as file:
            file.write(b"damage")
    assert contents(fl.open(f"{url}/{name}"), 8, shuffle=True) == expected[0]


def test_the_cache_is_bounded_and_never_stale(tmp_path, url, cache_folder):
    fl.configure(cache_remote=True, cache_bytes=4 * MIB)
    write_records(tmp_path, 24, MIB)
    for _ in range(2):
        remote, local = (fl.open(f"{root}/records", record_bytes=MIB) for root in (url, tmp_path))
        assert contents(remote, 4) == contents(local, 4)
        assert sum(entry.stat().st_size for entry in cache_folder.iterdir()) < 8 * MIB
        replace(tmp_path / "records")


def test_forking_interrupting_and_exiting_with_requests_under_way(tmp_path, url, proxy):
    name = write_list(tmp_path, 40, 1000)
    proxy.spoil = lambda request: "stall" if request.path.endswith("/39.jpg") else None
    code = """
        import signal
        fl.configure(timeout=1000)
        assert "libcurl" not in open("/proc/self/maps").read()
        dataset = fl.open(sys.argv[1])
        running = iter(fl.Loader(dataset, 2))
        first = next(running)["image"][0].tobytes()
        if os.fork() == 0:
            (batch,) = fl.Loader(dataset[:39], 39)
            os._exit(batch["image"][0].tobytes() != first)
        assert os.wait()[1] == 0

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for waiting in lambda: dataset[39], lambda: list(running):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                waiting()
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert run_python(code, f"{url}/{name}").split() == ["interrupted"] * 2
