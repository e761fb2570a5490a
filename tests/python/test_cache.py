"""The cache, and files that change."""

import gzip
import os
import stat
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
import writers as w
from support import run_python
from test_every_reader import CASES, numbers_in, open_case, tar_of, write_shard


def stored_gzip(contents):
    """Its size does not depend on what it holds."""
    return gzip.compress(contents, 0)


VERSIONS = {
    "a.tar": tar_of,
    "a.tgz": lambda numbers: stored_gzip(tar_of(numbers)),
    "a.npz": lambda numbers: w.npz(np.savez_compressed, cls=np.uint8(numbers)),
}


def save(path, numbers, by_rename=False):
    """Every version has the same size and time."""
    target = path.with_name("new") if by_rename else path
    target.write_bytes(VERSIONS[path.name](numbers))
    os.utime(target, (1000, 1000))
    target.rename(path)
    return path


def open_version(path):
    return fl.open(path, **({"rows": True} if path.suffix == ".npz" else {}))


def classes(dataset):
    return [int(sample["cls"]) for sample in dataset]


@pytest.mark.parametrize("by_rename", [False, True])
@pytest.mark.parametrize("name", VERSIONS)
def test_a_file_replaced_by_one_of_the_same_size_and_time(tmp_path, name, by_rename):
    path = save(tmp_path / name, [1, 2, 3])
    size, before = path.stat().st_size, open_version(path)
    assert classes(before) == classes(before.cache("disk")) == [1, 2, 3]
    assert save(path, [4, 5, 6], by_rename).stat().st_size == size
    for index in (2, 1):
        with pytest.raises(fl.StorageError, match=f"{name}: .*has changed"):
            before[index]
    after = open_version(path)
    assert classes(after) == classes(after.cache("disk")) == [4, 5, 6]


def test_a_link_that_leads_to_another_file_of_the_same_size_and_time(tmp_path):
    for version, numbers in {"old": [1, 2], "new": [3, 4]}.items():
        (tmp_path / version).mkdir()
        save(tmp_path / version / "a.tgz", numbers)
    for version, numbers in {"old": [1, 2], "new": [3, 4]}.items():
        (tmp_path / "latest").unlink(missing_ok=True)
        (tmp_path / "latest").symlink_to(version)
        assert classes(fl.open(tmp_path / "latest")) == numbers


def test_the_disk_cache_of_files_that_were_replaced(tmp_path):
    for contents in (b"old", b"new"):
        (tmp_path / "a.jpg").write_bytes(contents)
        os.utime(tmp_path / "a.jpg", (1000, 1000))
        assert bytes(fl.open(tmp_path).cache("disk")[0]["image"]) == contents


@pytest.mark.parametrize("name", ["a.tar", "a.tgz"])
def test_new_attributes_are_no_change(tmp_path, name):
    path = save(tmp_path / name, range(200))
    dataset = fl.open(path)
    for change in (lambda: path.chmod(0o444), lambda: (tmp_path / "link").hardlink_to(path)):
        change()
        assert classes(dataset) == list(range(200))


@pytest.mark.parametrize("cache_remote", [False, True])
def test_a_url_without_a_validator_is_fresh_at_each_open(proxy, cache_remote):
    def serve(request):
        part = file[request.range.start : request.range.stop]
        last = request.range.start + len(part) - 1
        return 206, {"Content-Range": f"bytes {request.range.start}-{last}/{len(file)}"}, part

    fl.configure(cache_remote=cache_remote)
    proxy.spoil = serve
    for numbers in ([1, 2, 3], [4, 5, 6]):
        file = VERSIONS["a.tgz"](numbers)
        dataset = fl.open(f"{proxy.url}/a.tgz")
        assert classes(dataset) == classes(dataset.cache("disk")) == numbers


@pytest.mark.parametrize("kind", CASES)
def test_an_entry_that_is_cut_after_a_block_is_rebuilt(kind, tmp_path, cache_folder):
    path = write_shard(kind, tmp_path, range(5))
    open_case(kind, path)
    for entry in cache_folder.iterdir():
        os.truncate(entry, 4096)
    assert numbers_in(kind, open_case(kind, path)) == list(range(5))


def test_the_cache_is_private(tmp_path):
    fl.configure(cache=tmp_path / "new/cache")
    usual = os.umask(0o022)
    try:
        fl.open(save(tmp_path / "a.tgz", [1])).cache("disk")
    finally:
        os.umask(usual)
    folder = tmp_path / "new/cache"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [stat.S_IMODE(entry.stat().st_mode) for entry in folder.iterdir()] == [0o600] * 3


FEW_FILES = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        def bytes_written():
            return int(open("/proc/self/io").read().split()[3])
"""


def write_gzipped_rows(folder, shards, rows, width):
    for shard in range(shards):
        contents = np.full((rows, width), shard, np.uint8).tobytes()
        (folder / f"{shard:03}.gz").write_bytes(gzip.compress(contents, 1))
    return shards * rows * width


@pytest.mark.parametrize("shuffle", [True, False])
def test_shards_that_outgrow_the_cache_are_not_inflated_for_each_sample(
    tmp_path, cache_folder, shuffle
):
    total = write_gzipped_rows(tmp_path, 80, 32, 2048)
    code = """
        fl.configure(cache_bytes="256KiB")
        dataset = fl.open(sys.argv[1], record_bytes=2048, encoding="GZIP")
        loader = fl.Loader(dataset, 32, shuffle=sys.argv[2] == "True", num_threads=2)
        assert all((batch["record"].T == batch.index // 32).all() for batch in loader)
        print(bytes_written())
    """
    assert int(run_python(FEW_FILES + code, tmp_path, shuffle)) < 4 * total
    if not shuffle:
        assert sum(entry.stat().st_size for entry in cache_folder.iterdir()) < total / 2


@pytest.mark.parametrize("is_private", [False, True])
def test_more_disk_caches_than_descriptors(tmp_path, cache_folder, is_private):
    (tmp_path / "a").write_bytes(bytes(range(100)))
    code = """
        source = fl.open(sys.argv[1], record_bytes=1)
        samples = list(source)
        if sys.argv[2] == "True":
            source = fl.readers.python(samples)
        fl.configure(cache_bytes=1)
        parts = [source[i : i + 1].cache("disk") for i in range(100)]
        os.remove(sys.argv[1])
        samples.clear()
        print(fl.concat(parts).column("record").ravel().tolist() == list(range(100)))
    """
    assert run_python(FEW_FILES + code, tmp_path / "a", is_private) == "True"
    assert not list(cache_folder.glob("*.part"))


def test_a_full_cache_disk_takes_bounded_memory(tmp_path):
    for shard in range(40):
        (tmp_path / f"{shard}.gz").write_bytes(gzip.compress(bytes(1 << 20), 1) * 32)
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        def open_shards(pattern):
            return fl.open(sys.argv[1] + pattern, record_bytes=1024, encoding="GZIP")
        try:
            open_shards("/*.gz")
        except fl.StorageError as error:
            print(error)
        assert len(open_shards("/{0..2}.gz")) == 3 * 32 * 1024
        # Not ru_maxrss, which starts at the parent's.
        assert int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 700_000
    """
    assert "is full or cannot be written" in run_python(code, tmp_path)


@pytest.mark.parametrize("reader", ["webdataset", "tfrecord", "idx", "holo", "numpy"])
def test_a_huge_stream_of_another_kind_is_refused_from_its_start(tmp_path, reader):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"some log line\n" * 100_000) * 100)
    fl.configure(cache_bytes="64MiB")
    with pytest.raises(fl.DataError, match=r"a\.gz: not a.*it is text"):
        fl.open(tmp_path / "a.gz", reader, **({"rows": True} if reader == "numpy" else {}))


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
@pytest.mark.parametrize("shape", [(300, 500), (70, 5, 3), (9, 1 << 19)])
def test_rows_of_a_fortran_array_take_few_reads(tmp_path, name, shape):
    def reads():
        return int(Path("/proc/self/io").read_text().split()[5])

    array = np.asfortranarray(np.random.default_rng(0).random(shape).astype(">f4"))
    (tmp_path / name).write_bytes(w.npy(array) if name == "a.npy" else w.npz(array=array))
    dataset = fl.open(tmp_path / name, rows=True)
    order = np.random.default_rng(1).permutation(len(array))
    before = reads()
    assert all(np.array_equal(dataset[i]["array"], array[i]) for i in order)
    assert reads() - before < 3 * len(array) + array.nbytes // 100_000
