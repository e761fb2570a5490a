"""hf:// addresses, against a mock."""

import pickle
import shutil
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import feedline as fl
from hub_mock import COMMIT, Hub
from remote_support import contents

URL = "hf://datasets/owner/name"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (tmp_path / "repository/data").mkdir(parents=True)
    with Hub(tmp_path / "repository") as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.site.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        yield mock


def write_split(hub, split, shards, count=40, size=200, **options):
    rng = np.random.default_rng(0)
    for shard in range(shards):
        columns = {
            "cell": [rng.bytes(size) for _ in range(count)],
            "n": range(shard * count, (shard + 1) * count),
        }
        path = hub.folder / f"data/{split}-{shard:05}-of-{shards:05}.parquet"
        pq.write_table(pa.table(columns), path, **{"row_group_size": 10} | options)


def test_a_repository_reads_as_from_disk_and_each_file_is_resolved_once(hub):
    write_split(hub, "train", 6)
    write_split(hub, "test", 1)
    (hub.folder / "README.md").write_text("---\nlicense: mit\n---\n")
    with pytest.raises(fl.OptionError, match="it holds the splits test, train"):
        fl.open(URL)
    hub.resolved.clear()
    dataset = fl.open(URL, split="train")
    assert contents(dataset, shuffle=True) == contents(
        fl.open(hub.folder, split="train"), shuffle=True
    )
    assert set(Counter(name for name in hub.resolved if "train" in name).values()) == {1}
    assert f"/resolve/{COMMIT}/" in hub.site.requests[-1].path
    assert dataset.source(0).startswith(f"{URL}/data/train-00000-of-00006.parquet: row 0")
    assert len(pickle.loads(pickle.dumps(dataset))) == 240


@pytest.mark.parametrize("revision", ["", "@v1", "@refs/convert/parquet", "@refs%2Fpr%2F1"])
def test_files_globs_and_revisions(revision, hub):
    write_split(hub, "train", 2)
    hub.revisions = {COMMIT, revision[1:].replace("%2F", "/") or "main"}
    for path, count in (
        ("data", 80),
        ("data/*-00001-*", 40),
        ("data/train-00000-of-00002.parquet", 40),
    ):
        assert len(fl.open(f"{URL}{revision}/{path}")) == count
    with pytest.raises(fl.NotFoundError):
        fl.open(f"{URL}{revision}/data/none.parquet")


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_first_batch_comes_without_a_whole_shard(shuffle, hub):
    write_split(hub, "train", 2, count=300, size=50_000)
    dataset = fl.open(URL)
    assert hub.files.bytes_asked() < 500_000
    dataset[150]
    assert hub.files.bytes_asked() < 1_500_000
    hub.files.requests.clear()
    assert len(contents(dataset.select("n"), shuffle=shuffle)) == 38
    assert hub.files.bytes_asked() < 500_000
    assert contents(dataset, shuffle=shuffle) == contents(fl.open(hub.folder), shuffle=shuffle)
    # The loader asks for the next epoch too. A shuffle fetches a page once to find its cells.
    assert hub.files.bytes_asked() < (3.3 if shuffle else 2.5) * 30_000_000


def test_an_address_that_expires_is_resolved_again_once(hub):
    write_split(hub, "train", 2, count=200, size=20_000)
    dataset = fl.open(URL)
    hub.generation += 1
    hub.resolved.clear()
    assert contents(dataset, shuffle=True) == contents(fl.open(hub.folder), shuffle=True)
    assert len(hub.resolved) == 2


def test_a_rate_limit_is_waited_out(hub, capfd):
    write_split(hub, "train", 5)
    hub.resolves_per_second = 2
    fl.configure(timeout=0.5)
    assert len(fl.open(URL)) == 200
    assert "limits the rate of requests: waiting 1 s" in capfd.readouterr().err


def test_the_token_goes_to_the_hub_alone(hub, tmp_path, monkeypatch):
    write_split(hub, "train", 1)
    hub.token = "hf_secret"
    with pytest.raises(fl.StorageError, match=r"private, gated or not there.*HF_TOKEN"):
        fl.open(URL)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/token").write_text("hf_secret\n")
    dataset = fl.open(URL)
    assert dataset[3]["n"] == 3 and b"hf_secret" not in pickle.dumps(dataset)
    assert hub.files.requests and not any("Authorization" in r.headers for r in hub.files.requests)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(fl.StorageError, match="your token gives no access") as raised:
        fl.open(URL)
    assert "hf_wrong" not in str(raised.value)


def test_what_has_been_downloaded_is_not_fetched_again(hub, tmp_path, monkeypatch):
    write_split(hub, "train", 2)
    (hub.folder / "README.md").write_text("A card")
    cached = tmp_path / "home/hub/datasets--owner--name"
    shutil.copytree(hub.folder, cached / "snapshots" / COMMIT)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(COMMIT)
    expected = contents(fl.open(hub.folder))
    assert contents(fl.open(URL)) == contents(fl.open(cached)) == expected
    assert hub.files.requests == []

    hub.site.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert contents(fl.open(URL)) == expected and hub.site.requests == []
    next(cached.glob("snapshots/*/data/*-00001-*")).unlink()
    with pytest.raises(fl.DataError, match="only 1 of the 2 shards"):
        fl.open(URL)


def test_a_table_names_only_files_of_its_own_repository(hub, tmp_path):
    (hub.folder / "a b.jpg").write_bytes(b"image")
    names = ["a b.jpg", str(tmp_path), "hf://datasets/owner/private/a.jpg"]
    pq.write_table(pa.table({"name": names}), hub.folder / "names.parquet")
    dataset = fl.open(f"{URL}/names.parquet", files={"name": "image"})
    assert bytes(dataset[0]["image"]) == b"image"
    for row in 1, 2:
        with pytest.raises(fl.DataError, match="trust_paths=True"):
            dataset[row]
    with pytest.raises(fl.OptionError, match="the form is hf://datasets/OWNER/NAME"):
        fl.open("hf://owner/name")
