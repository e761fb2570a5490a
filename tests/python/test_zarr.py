"""Zarr, against the library that defines it."""

import json
import pickle
import shutil

import numcodecs
import numpy as np
import pytest
import zarr
from zarr import codecs
from zarr.codecs import numcodecs as more_codecs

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
    write_ome,
    write_zarr,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning"),
    pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning"),
]

GRID = np.arange(120, dtype=np.int16).reshape(10, 12)


def grid(path, **options):
    zarr.create_array(path, data=GRID, chunks=(5, 4), **options)
    return path


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_real_files(data):
    stores = [*data.glob("zarr/zarrs/v*/*.zarr"), *data.glob("zarr/zarrs/*.zarr/group/array")]
    assert len(stores) == 3
    for path in stores:
        assert_reads_as(path, "array", zarr.open(path, mode="r")[...], np.random.default_rng(0))
    group = fl.open(stores[2].parent)
    assert (list(group.schema), group.metadata) == (["array"], {"attributes": {"foo": "bar"}})
    ome = data / "zarr/ome/v2"
    assert_same(fl.open(ome)[0]["array"], zarr.open(ome / "0", mode="r")[...])


def version_2_options(rng, dtype, chunks):
    blosc = numcodecs.Blosc(pick(rng, ["lz4", "zstd", "zlib", "blosclz"]), 3, int(rng.integers(3)))
    others = [None, numcodecs.Zstd(), numcodecs.Zlib(), numcodecs.GZip(), numcodecs.LZ4()]
    filters = [numcodecs.Shuffle(dtype.itemsize), numcodecs.CRC32C(), numcodecs.Fletcher32()]
    if dtype.kind in "iu":
        filters.append(numcodecs.Delta(dtype))
    return {
        "dtype": dtype,
        "order": pick(rng, "CF"),
        "compressors": pick(rng, [blosc, blosc, *others]),
        "filters": pick(rng, [None, [pick(rng, filters)]]),
        "chunk_key_encoding": {"name": "v2", "separator": pick(rng, "./")},
    }


def version_3_options(rng, dtype, chunks):
    compressors = [codecs.ZstdCodec(checksum=True), codecs.GzipCodec(), codecs.BloscCodec()]
    compressors += [codecs.Crc32cCodec(), more_codecs.LZ4(), more_codecs.Zlib()]
    orders = [rng.permutation(len(chunks)).tolist() for _ in range(rng.integers(3))]
    options = {
        "dtype": dtype.newbyteorder("="),
        "filters": [codecs.TransposeCodec(order=order) for order in orders],
        "serializer": codecs.BytesCodec(endian=pick(rng, ["little", "big"])),
        "compressors": [pick(rng, compressors) for _ in range(rng.integers(3))],
        "chunk_key_encoding": {"name": pick(rng, ["default", "v2"]), "separator": pick(rng, "./")},
    }
    if chunks and rng.random() < 0.5:
        shape = tuple(extent * int(rng.integers(1, 4)) for extent in chunks)
        options["shards"] = {"shape": shape, "index_location": pick(rng, ["start", "end"])}
    return options


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("seed", range(30))
def test_random_arrays(tmp_path, version, seed):
    rng = np.random.default_rng([version, seed])
    dtype = np.dtype(pick(rng, "<>") + NUMBERS[seed % len(NUMBERS)])
    shape = random_shape(rng, 0)
    chunks = random_chunks(rng, shape)
    stored = zarr.create_array(
        tmp_path / "a.zarr",
        shape=shape,
        chunks=chunks,
        zarr_format=version,
        fill_value=random_array(rng, dtype, 1)[0],
        **(version_2_options if version == 2 else version_3_options)(rng, dtype, chunks),
    )
    box = pick(rng, [..., random_box(rng, shape)])
    stored[box] = random_array(rng, dtype, shape)[box]
    assert_reads_as(tmp_path / "a.zarr", "array", np.asarray(stored[...]), rng)


@pytest.mark.parametrize(
    "dtype, fill", [("f4", np.nan), ("f2", -np.inf), ("u8", 2**64 - 1), ("c8", complex(np.nan, 2))]
)
@pytest.mark.parametrize("version", [2, 3])
def test_fill_values_that_json_lacks(tmp_path, version, dtype, fill):
    options = {"dtype": dtype, "fill_value": fill, "attributes": {"mean": np.nan, "a": 'b "NaN"'}}
    stored = zarr.create_array(tmp_path / "a.zarr", shape=(3,), zarr_format=version, **options)
    dataset = fl.open(tmp_path / "a.zarr")
    assert dataset[0]["array"].tobytes() == stored[...].tobytes()
    assert dataset.metadata["attributes"] == {"mean": "NaN", "a": 'b "NaN"'}


def test_a_fill_value_in_bits(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(2,), dtype="f4")
    edit(tmp_path / "a.zarr/zarr.json", fill_value="0x3fc00000")
    assert fl.open(tmp_path / "a.zarr")[0]["array"].tolist() == [1.5, 1.5]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", [str, "U5", "S6", zarr.dtype.VariableLengthBytes()])
def test_strings(tmp_path, version, dtype):
    words = ["é€😀", "", "a b", "x", "", "", "", "yy"]
    is_text = dtype in (str, "U5")
    values = words if is_text else [word.encode()[:5] for word in words]
    path = tmp_path / "a.zarr"
    stored = zarr.create_array(path, shape=(4, 2), chunks=(1, 2), dtype=dtype, zarr_format=version)
    stored[...] = np.array(values, stored.dtype).reshape(4, 2)
    rows = fl.open(path, rows=True).column("array")
    assert [item if isinstance(item, str) else bytes(item) for row in rows for item in row] == [
        value.decode() if dtype == "S6" else value for value in values
    ]
    with pytest.raises(fl.DataError, match="rows=True"):
        fl.open(path)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("form", ["folder", "zip", "zipped folder"])
def test_a_group_has_a_field_for_each_array(tmp_path, version, form):
    arrays = {"x": GRID, "more/y": GRID[:, 0], "more/z": GRID[:3]}
    path = write_zarr(tmp_path / "group", arrays, zarr_format=version)
    if form != "folder":
        inner = {"root_dir": path} if form == "zip" else {"root_dir": tmp_path, "base_dir": "group"}
        path = shutil.make_archive(tmp_path / "packed", "zip", **inner)
    whole = pickle.loads(pickle.dumps(fl.open(path)))
    assert list(whole.schema) == ["more/y", "more/z", "x"]
    for name, array in arrays.items():
        assert_same(whole[0][name], array)
    assert list(fl.open(path, keys=["x", "/more"]).schema) == ["x", "more/y", "more/z"]
    assert fl.open(path, keys=["x", "more/y"], rows=True)[9]["more/y"] == 108
    with pytest.raises(fl.DataError, match=r"'more/z' has 3 rows, but 'more/y' has 10.*keys="):
        fl.open(path, rows=True)
    with pytest.raises(fl.OptionError, match="more/y"):
        fl.open(path, keys="more/yy")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_copy_of_a_key_in_a_zip_counts(tmp_path):
    with zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        stored = zarr.create_array(store, data=GRID, chunks=(5, 4), shards=(10, 4))
        stored[:] = GRID + 1
    assert_same(fl.open(tmp_path / "a.zip")[0]["array"], GRID + 1)


def test_a_folder_of_stores_and_its_splits(tmp_path):
    for split, numbers in {"train": [2, 0, 1], "val": [3]}.items():
        for n in numbers:
            zarr.create_array(tmp_path / split / f"{n}.zarr", data=np.full((n + 1, 2), n))
    train = fl.open(tmp_path, split="train")
    assert [sample["array"][:, 0].tolist() for sample in train] == [[0], [1, 1], [2, 2, 2]]
    assert fl.open(tmp_path / "*/*.zarr", rows=True).column("array")[:, 0].sum() == 20
    for opener in fl.open, fl.readers.zarr:
        with pytest.raises(fl.OptionError, match="split='train'"):
            opener(tmp_path)


def test_stores_need_no_ending(tmp_path):
    for name in "ab":
        grid(tmp_path / name, zarr_format=2)
    assert_same(fl.open(tmp_path).column("array"), [GRID, GRID])


@pytest.mark.parametrize("version", [2, 3])
def test_ome_levels_labels_and_plates(tmp_path, version):
    plate = zarr.open_group(tmp_path / "plate.zarr", mode="w", zarr_format=version)
    for number, well in enumerate(["A/1/0", "B/2/0"]):
        image = plate.create_group(well)
        write_ome(image, [GRID + number, GRID[::2, ::2]], version)
        write_ome(image.create_group("labels/cells"), [GRID > 9, GRID[::2, ::2] > 9], version)
    one = fl.open(tmp_path / "plate.zarr/A/1/0", level=1)[0]
    assert list(one) == ["array", "labels/cells"]
    assert_same(one["array"], GRID[::2, ::2])
    assert_same(one["labels/cells"], GRID[::2, ::2] > 9)
    wells = fl.open(tmp_path / "plate.zarr", groups="*/*/*", keys="array")
    assert wells.column("array")[:, 0, 0].tolist() == [0, 1]
    assert wells.source(1).endswith("plate.zarr: 'B/2/0'")
    with pytest.raises(fl.DataError, match="no level 2, but only 2"):
        fl.open(tmp_path / "plate.zarr/A/1/0", level=2)


@pytest.mark.parametrize("path", ["../other.zarr", "/etc", "a/../../other.zarr"])
def test_a_level_stays_in_its_store(tmp_path, path):
    grid(tmp_path / "other.zarr")
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    group.attrs["multiscales"] = [{"datasets": [{"path": path}]}]
    with pytest.raises(fl.DataError, match="leads out of its group"):
        fl.open(tmp_path / "a.zarr")


@pytest.mark.parametrize("shards, name", [(None, "chunk c/1/2"), ((5, 4), "shard c/1/2")])
@pytest.mark.parametrize("damage", [lambda b: b[:-3], lambda b: b"", lambda b: bytes(len(b))])
def test_a_damaged_chunk_is_named_and_costs_only_its_rows(tmp_path, shards, name, damage):
    chunk = grid(tmp_path / "a.zarr", shards=shards) / "c/1/2"
    chunk.write_bytes(damage(chunk.read_bytes()))
    rows = fl.open(tmp_path / "a.zarr", rows=True)
    assert_same(rows[:5].column("array"), GRID[:5])
    with pytest.raises(fl.DataError, match=f"a.zarr: row 7: 'array': {name}"):
        rows[7]


def test_what_has_gone_is_not_taken_for_the_fill_value(tmp_path):
    path = grid(tmp_path / "a.zarr")
    (path / "c/0/0").unlink()
    assert fl.open(path)[0]["array"][:5, :4].sum() == 0
    (path / "c/0/0").symlink_to(tmp_path / "not fetched")
    dataset = fl.open(path, rows=True)
    with pytest.raises(OSError, match="c/0/0: it is a link to a file that is not there"):
        dataset[0]
    shutil.rmtree(path)
    with pytest.raises(FileNotFoundError, match=r"zarr\.json"):
        dataset[9]


def test_rewritten_chunks_are_seen_by_the_next_dataset(tmp_path):
    path = grid(tmp_path / "a.zarr")
    for add in 0, 1:
        zarr.open(path)[:] = GRID + add
        assert_same(fl.open(path, rows=True).column("array"), GRID + add)
        assert_same(fl.open(path, rows=True).cache("disk").column("array"), GRID + add)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"compressor": {"id": "lzma"}}, "codec 'lzma' is not supported"),
        ({"dtype": "|O", "filters": [{"id": "pickle"}]}, "pickled objects"),
        ({"dtype": "|O"}, "never unpickled"),
        ({"dtype": "<M8[s]"}, r"dtype '<M8\[s\]'"),
        ({"dtype": [["a", "<i2"]]}, "structured type"),
        ({"chunks": [5]}, "do not fit"),
        ({"chunks": [0, 4]}, "do not fit"),
        ({"chunks": [10**6, 10**6]}, "max_sample_bytes"),
        ({"shape": [10**10, 10**10]}, r"2\^57"),
        ({"shape": [10**6, 10**6]}, "max_sample_bytes"),
        ({"shape": [-1, 12]}, "extent -1"),
        ({"shape": "10"}, r"\.zarray"),
        ({"fill_value": 70000}, "fill_value"),
        ({"order": "X"}, "order"),
        ({"codecs": [{"name": "bytes"}, {"name": "numcodecs.bz2"}]}, "'numcodecs.bz2'"),
        ({"data_type": "r16"}, "data type 'r16'"),
        ({"chunk_grid": {"name": "rectilinear"}}, "grid 'rectilinear'"),
        ({"storage_transformers": [{"name": "other"}]}, "transformer 'other'"),
        ({"novelty": {"must_understand": True}}, "extension 'novelty'"),
    ],
)
def test_what_is_refused(tmp_path, changes, message):
    is_new = changes.keys() & {
        "codecs",
        "data_type",
        "chunk_grid",
        "storage_transformers",
        "novelty",
    }
    path = grid(tmp_path / "a.zarr", zarr_format=3 if is_new else 2)
    edit(path / ("zarr.json" if is_new else ".zarray"), **changes)
    with pytest.raises(fl.DataError, match=f"a.zarr: .*{message}"):
        fl.open(path)[0]


def test_a_crop_of_an_array_that_no_memory_could_hold(tmp_path):
    path = tmp_path / "a.zarr"
    zarr.create_array(path, shape=(10**5,) * 3, chunks=(32,) * 3, dtype="u1", fill_value=7)
    crops = fl.open(path).repeat(4).map("array", fl.array.random_crop((8, 8, 8)))
    assert (next(iter(fl.Loader(crops, 4)))["array"] == 7).all()
    assert len(fl.open(path).patches((100, 100, 100))) == 10**9
