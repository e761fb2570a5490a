"""HDF5, against h5py."""

import fcntl
import os

import h5py
import hdf5plugin
import numpy as np
import pytest

import feedline as fl
from chunked import (
    NUMBERS,
    assert_reads_as,
    assert_same,
    pick,
    random_array,
    random_box,
    random_chunks,
    random_shape,
    write_hdf5,
)
from images import encode, make_image
from support import run_python

GRID = np.arange(120, dtype=np.int16).reshape(10, 12)
both_versions = pytest.mark.parametrize("libver", ["earliest", "latest"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


def datasets_in(file):
    found = {}
    file.visititems(lambda name, node: found.update({name: node}))
    return {name: node for name, node in found.items() if isinstance(node, h5py.Dataset)}


def plain(value):
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode()
    return value.tolist()


def test_real_files(data):
    paths = sorted(data.glob("hdf5/*/*.hdf5"))
    assert len(paths) == 8
    for path in paths:
        with h5py.File(path) as file:
            found = datasets_in(file)
            if all(node.dtype.kind in "iuf" for node in found.values()):
                sample = fl.open(path)[0]
                assert sample.keys() == found.keys()
                for name, node in found.items():
                    assert_same(sample[name], node[...])
                continue
            for name, node in found.items():
                rows = fl.open(path, keys=name, rows=True).column(name)
                assert list(map(plain, rows)) == list(map(plain, node[...])), name


FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf", "shuffle": True},
    {"compression": "lzf"},
    {"fletcher32": True},
    hdf5plugin.Blosc(),
    hdf5plugin.LZ4(nbytes=64),
    hdf5plugin.Zstd(),
    hdf5plugin.Bitshuffle(nelems=16),
    hdf5plugin.Bitshuffle(cname="zstd"),
    hdf5plugin.Bitshuffle(cname="none"),
]


@pytest.mark.parametrize("libver", ["earliest", "v110", "latest"])
@pytest.mark.parametrize("seed", range(45))
def test_random_arrays(path, libver, seed):
    rng = np.random.default_rng([len(libver), seed])
    dtype = np.dtype(pick(rng, "<>") + NUMBERS[seed % len(NUMBERS)])
    shape = random_shape(rng, 0)
    options = {"fillvalue": random_array(rng, dtype, 1)[0]}
    if shape and seed % 5:
        options |= pick(rng, FILTERS)
        options["chunks"] = pick(rng, [shape, *[random_chunks(rng, shape)] * 4])
        limits = tuple(pick(rng, [extent, extent + 9, None]) for extent in shape)
        options["maxshape"] = pick(rng, [None, limits, limits])
    with h5py.File(path, "w", libver=libver, userblock_size=pick(rng, [0, 512, 8192])) as file:
        stored = file.create_dataset("a/b", shape, dtype, **options)
        box = pick(rng, [..., ..., random_box(rng, shape), None])
        if box is not None:
            stored[box] = random_array(rng, dtype, shape)[box]
    with h5py.File(path) as file:
        assert_reads_as(path, "a/b", file["a/b"][...], rng)


@pytest.mark.parametrize(
    "libver, maxshape",
    [("earliest", None), *[("latest", m) for m in (None, (None, 2), (70000, None), (None, None))]],
)
@pytest.mark.parametrize("compression", [None, "lzf"])
def test_indexes_with_many_levels_and_holes(path, libver, maxshape, compression):
    expected = np.full((70000, 2), -1, np.int32)
    with h5py.File(path, "w", libver=libver) as file:
        options = {"maxshape": maxshape, "compression": compression, "fillvalue": -1}
        stored = file.create_dataset("a", expected.shape, "i4", chunks=(1, 1), **options)
        for rows in np.s_[:2500], np.s_[30000:30040], np.s_[-600:]:
            stored[rows] = expected[rows] = np.arange(140000).reshape(-1, 2)[rows]
    assert_same(fl.open(path)[0]["a"], expected)


@both_versions
def test_files_and_text_of_any_length(path, libver):
    images = [make_image(9 + 40 * n, 8 + 50 * n) for n in range(6)]
    words = ["é€😀", "", "a", "b" * 70000, "c", ""]
    with h5py.File(path, "w", libver=libver) as file:
        stored = file.create_dataset("png", (6,), h5py.vlen_dtype("u1"), chunks=(4,), compression=1)
        tokens = file.create_dataset("tokens", (6,), h5py.vlen_dtype("i4"))
        for n, image in enumerate(images):
            stored[n] = np.frombuffer(encode(image, "PNG"), np.uint8)
            tokens[n] = np.arange(n)
        file["text"] = words
        file["fixed"] = np.array([b"ab", b"", b"abcd"] * 2)
    rows = fl.open(path, rows=True).map("png", fl.image.decode())
    for n, sample in enumerate(rows):
        assert_same(sample["png"], images[n])
        assert_same(sample["tokens"], np.arange(n, dtype=np.int32))
    assert rows.column("text") == fl.open(path, keys="text")[0]["text"] == words
    assert rows.column("fixed") == ["ab", "", "abcd"] * 2


def test_text_that_is_not_utf8_can_be_had_as_bytes(path):
    write_hdf5(path, {"a": np.array([b"\xff\xd8"])})
    with pytest.raises(fl.DataError, match=r"'a': its text is not UTF-8.*features="):
        fl.open(path, rows=True)[0]
    as_bytes = fl.open(path, rows=True, features={"a": fl.Feature("bytes")})
    assert bytes(as_bytes[0]["a"]) == b"\xff\xd8"


@both_versions
def test_other_types_and_attributes(path, libver):
    attributes = {
        "rate": 1.5,
        "name": "é",
        "sizes": [[1, 2], [3, 4]],
        "ok": True,
        "tags": ["a", "b"],
    }
    attributes |= {f"n{number}": number for number in range(30)}
    with h5py.File(path, "w", libver=libver, track_order=True) as file:
        file["named"] = np.dtype(">i2")
        file.create_dataset("shared", data=GRID, dtype=file["named"])
        file.create_dataset("enum", data=[0, 2], dtype=h5py.enum_dtype({"a": 0, "b": 2}, "u2"))
        file.create_dataset("nested", (10,), "(3, 4)i2", chunks=(4,))[:] = GRID.reshape(10, 3, 4)
        file["opaque"] = np.void(b"a\0b\0")
        file["scalar"] = "text"
        file["empty"] = np.zeros((0, 3))
        file.attrs.update(attributes | {"left out": np.zeros(2, "i1,i1")})
    dataset = fl.open(path)
    assert dataset.metadata == {"attributes": attributes}
    assert {name: plain(value) for name, value in dataset[0].items()} == {
        "shared": GRID.tolist(),
        "enum": [0, 2],
        "nested": GRID.reshape(10, 3, 4).tolist(),
        "opaque": list(b"a\0b\0"),
        "scalar": "text",
        "empty": [],
    }


@both_versions
def test_a_group_for_each_sample(path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        for n in range(1200):
            file[f"data/demo_{n:04}{'_' * 500}/obs/state"] = np.full((n % 3 + 1, 2), n)
        file["data/other"] = 0
    episodes = fl.open(path, groups="data/demo_*")
    assert episodes.schema["obs/state"].shape == (None, 2)
    assert [state[0, 0] for state in episodes.column("obs/state")] == list(range(1200))
    steps = fl.open(path, groups="data/demo_*", rows=True)
    assert steps.column("obs/state")[:7, 0].tolist() == [0, 1, 1, 2, 2, 2, 3]
    with pytest.raises(fl.OptionError, match="nothing in it matches"):
        fl.open(path, groups="demo_*")


@both_versions
def test_links(tmp_path, libver):
    (tmp_path / "set").mkdir()
    write_hdf5(tmp_path / "outside.h5", {"x": GRID + 2})
    write_hdf5(tmp_path / "set/part.h5", {"g/x": GRID + 1})
    path = tmp_path / "set/a.h5"
    with h5py.File(path, "w", libver=libver) as file:
        file["ok/x"] = GRID
        file["ok/circle"] = file["ok"]
        file["ok/soft"], file["ok/near"] = h5py.SoftLink("/ok/x"), h5py.SoftLink("./x")
        file["ok/dangling"] = h5py.SoftLink("/nowhere")
        file["ok/external"] = h5py.ExternalLink("part.h5", "/g")
        file["up"] = h5py.ExternalLink("../outside.h5", "x")
        file["absolute"] = h5py.ExternalLink(tmp_path / "outside.h5", "x")
        file["loop"] = h5py.SoftLink("/loop")
    firsts = {name: array[0, 0] for name, array in fl.open(path, keys="ok")[0].items()}
    assert firsts == {"ok/external/x": 1, "ok/near": 0, "ok/soft": 0, "ok/x": 0}
    for name in "up", "absolute":
        with pytest.raises(fl.DataError, match=r"leads out of .*trust_paths=True"):
            fl.open(path, keys=name)
        assert_same(fl.open(path, keys=name, trust_paths=True)[0][name], GRID + 2)
    with pytest.raises(fl.DataError, match="more than 16 links"):
        fl.open(path, keys="loop")


def virtual(file):
    layout = h5py.VirtualLayout((2,), "i4")
    layout[:] = h5py.VirtualSource("other.h5", "a", (2,))
    file.create_virtual_dataset("a", layout)


@pytest.mark.parametrize(
    "write, message",
    [
        (lambda f: f.create_dataset("a", (2,), "i4,f4"), "a compound"),
        (lambda f: f.create_dataset("a", (2,), h5py.ref_dtype), "a reference"),
        (lambda f: f.create_dataset("a", data=GRID, scaleoffset=0), r"6 \(scale-offset\)"),
        (lambda f: f.create_dataset("a", data=GRID, **hdf5plugin.Blosc2()), "Blosc 2"),
        (lambda f: f.create_dataset("a", (2,), "i4", external=[("raw", 0, 8)]), "external storage"),
        (lambda f: f.create_dataset("a", (10**6, 10**6), "i4", chunks=(9, 9)), "max_sample_bytes"),
        (virtual, "a virtual dataset"),
    ],
)
def test_what_is_refused(path, write, message):
    with h5py.File(path, "w") as file:
        write(file)
        file["b"] = 5
    with pytest.raises(fl.DataError, match=f"a.h5: 'a': .*{message}"):
        fl.open(path)[0]
    assert fl.open(path, keys="b")[0]["b"] == 5


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_damaged_chunk_is_named(path, options):
    with h5py.File(write_hdf5(path, {"a": GRID}, (5, 4), **options)) as file:
        place = file["a"].id.get_chunk_info_by_coord((5, 8)).byte_offset + 12
    contents = bytearray(path.read_bytes())
    contents[place] ^= 0x10
    path.write_bytes(contents)
    rows = fl.open(path, rows=True)
    assert_same(rows[4]["a"], GRID[4])
    with pytest.raises(fl.DataError, match=r"a.h5: row 5: 'a': the chunk at \(5, 8\)"):
        rows[5]


@both_versions
def test_any_damage_is_a_data_error(path, libver):
    write_hdf5(path, {"g/a": GRID}, (5, 4), libver, compression="gzip", maxshape=(None, 12))
    contents, rng = path.read_bytes(), np.random.default_rng(0)
    for length in rng.integers(0, len(contents), 20):
        path.write_bytes(contents[:length])
        with pytest.raises(fl.DataError, match=r"a\.h5"):
            fl.readers.hdf5(path)
    noticed = 0
    for at in np.flatnonzero(np.frombuffer(contents, np.uint8) % 255):
        path.write_bytes(contents[:at] + bytes([contents[at] ^ 0x04]) + contents[at + 1 :])
        try:
            sample = fl.readers.hdf5(path, rows=True)[7]
        except (fl.DataError, IndexError):
            noticed += 1
            continue
        # Only the later versions have checksums on their structure.
        if libver == "latest":
            assert_same(sample["g/a"], GRID[7])
    assert noticed > 100


def test_it_takes_no_lock_and_works_after_a_fork(path):
    write_hdf5(path, {"a": GRID}, (5, 4), compression="gzip")
    code = """
        rows = fl.open(sys.argv[1], rows=True)
        total = lambda: sum(int(batch["a"].sum()) for batch in fl.Loader(rows, 3, shuffle=True))
        before = total()
        if os.fork() == 0:
            os._exit(total() != before)
        print(before, os.wait()[1])
    """
    with path.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert run_python(code, path) == f"{GRID.sum()} 0"


def test_chunks_across_rows_are_copied_once_they_would_be_decoded_over_and_over(path, cache_folder):
    array = random_array(np.random.default_rng(0), "u2", (210, 64, 64))
    write_hdf5(path, {"a": array}, (50, 16, 16), compression="lzf")
    fl.configure(chunk_cache_bytes="512KiB")

    def check(**options):
        for batch in fl.Loader(fl.open(path, rows=True), 8, **options):
            assert_same(batch["a"], array[batch.index])
        return sum(entry.stat().st_size for entry in os.scandir(cache_folder))

    assert check(num_threads=1) == 0
    assert array.nbytes < check(shuffle=True) < 1.1 * array.nbytes
    array += 1
    write_hdf5(path, {"a": array}, (50, 16, 16), compression="lzf")
    check(shuffle=True)
    fl.configure(cache="/dev/null/nowhere")
    check(shuffle=True)
