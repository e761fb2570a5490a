import contextlib
import pickle
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import feedline as fl
from tables import assert_reads_as, errors_by_row, random_table, rows

CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_other_writers_files(data):
    files = sorted(data.glob("parquet/*/*.parquet"))
    assert len(files) >= 14
    for file in files:
        assert_reads_as(fl.open(file), pq.read_table(file))


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_of_pyarrow(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    flags = "use_dictionary write_statistics write_page_index write_page_checksum store_schema"
    flags += " use_compliant_nested_type store_decimal_as_integer"
    pq.write_table(
        table,
        tmp_path / "a.parquet",
        compression=rng.choice(CODECS),
        data_page_version=rng.choice(["1.0", "2.0"]),
        row_group_size=rng.choice([5, 1000]),
        data_page_size=rng.choice([1, 300, 1 << 20]),
        dictionary_pagesize_limit=rng.choice([50, 1 << 20]),
        write_batch_size=rng.choice([3, 1024]),
        use_deprecated_int96_timestamps=rng.random() < 0.3,
        **{flag: rng.random() < 0.6 for flag in flags.split()},
    )
    # pyarrow cannot read some of its own files whose pages are tiny.
    with contextlib.suppress(pa.ArrowInvalid):
        table = pq.read_table(tmp_path / "a.parquet")
    assert_reads_as(fl.open(tmp_path / "a.parquet"), table)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(
    ("encoding", "kinds"),
    [
        ("DELTA_BINARY_PACKED", [pa.int8(), pa.int32(), pa.uint32(), pa.int64(), pa.uint64()]),
        ("DELTA_LENGTH_BYTE_ARRAY", [pa.string(), pa.binary()]),
        ("DELTA_BYTE_ARRAY", [pa.string(), pa.binary(3), pa.decimal128(20, 3)]),
        ("BYTE_STREAM_SPLIT", [pa.float16(), pa.float32(), pa.float64(), pa.int32(), pa.binary(3)]),
        ("RLE", [pa.bool_()]),
    ],
)
def test_encodings(encoding, kinds, version, tmp_path):
    for seed in range(4):
        table = random_table(np.random.default_rng(seed), [*kinds, *map(pa.list_, kinds)])
        options = {"column_encoding": encoding, "data_page_version": version}
        path = write(tmp_path / f"{seed}.parquet", table, use_dictionary=False, **options)
        assert_reads_as(fl.open(path), table)


@pytest.mark.parametrize("writer", ["polars", "duckdb", "duckdb v2"])
@pytest.mark.parametrize("seed", range(6))
def test_random_tables_of_others(writer, seed, tmp_path):
    pair = pa.struct([("role", pa.string()), ("n", pa.int32())])
    kinds = [pa.int64(), pa.uint8(), pa.float32(), pa.string(), pa.binary(), pa.bool_(), pair]
    kinds += [pa.date32(), pa.decimal128(18, 5), pa.list_(pair), pa.list_(pa.list_(pa.int16()))]
    table = random_table(np.random.default_rng(seed), kinds)
    path = tmp_path / "a.parquet"
    if writer == "polars":
        pl.from_arrow(table).write_parquet(path, row_group_size=40)
    else:
        version = "V2" if "v2" in writer else "V1"
        duckdb.sql(f"COPY (SELECT * FROM \"table\") TO '{path}' (PARQUET_VERSION {version})")
    assert_reads_as(fl.open(path), table)


def test_features(tmp_path):
    message = pa.struct([("role", pa.string())])
    columns = {
        "int": pa.array([1, 2], pa.int16()),
        "gaps": [1, None],
        "flags": [True, None],
        "text": ["a", None],
        "bytes": [b"a", None],
        "tokens": [[1, 2], None],
        "vector": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "boxes": [[[1.0, 2.0]], []],
        "ragged": [[[1], [2, 3]], []],
        "words": [["a"], []],
        "chat": pa.array([[{"role": "user"}], None], pa.list_(message)),
        "outer": [{"inner": {"x": 1.5}}, None],
        "when": pa.array([5, 6], pa.timestamp("us")),
    }
    dataset = fl.open(write(tmp_path / "a.parquet", columns))
    assert dataset.schema == {
        "int": fl.Feature("int16"),
        "gaps": fl.Feature("float64"),
        "flags": fl.Feature("float64"),
        "text": fl.Feature(str),
        "bytes": fl.Feature(bytes),
        "tokens": fl.Feature("int64", [None]),
        "vector": fl.Feature("float32", 2),
        "boxes": fl.Feature("float64", [None, None]),
        "ragged": fl.Feature("json"),
        "words": fl.Feature(str, [None]),
        "chat": fl.Feature("json"),
        "outer.inner.x": fl.Feature("float64"),
        "when": fl.Feature("int64"),
    }
    assert dataset.metadata == {"units": {"when": "us"}}
    (batch,) = fl.Loader(pickle.loads(pickle.dumps(dataset)), 2)
    assert batch["chat"] == [[{"role": "user"}], None] and batch["text"] == ["a", None]
    assert batch["tokens"][1] is None and batch["bytes"][1] is None
    assert list(fl.open(tmp_path, columns=["outer", "int"]).schema) == ["outer.inner.x", "int"]
    with pytest.raises(fl.OptionError, match="did you mean 'text'"):
        fl.open(tmp_path, columns="txet")


@pytest.mark.parametrize("statistics", [True, False])
def test_nulls_in_integers(statistics, tmp_path):
    write(
        tmp_path / "0.parquet", {"n": [1, 2], "id": [2**53 + 1, None]}, write_statistics=statistics
    )
    write(tmp_path / "1.parquet", {"n": [None, 4], "id": [3, 4]}, write_statistics=statistics)
    errors = errors_by_row(fl.open(tmp_path))
    assert list(errors) == [0, 2] and all("default=" in error for error in errors.values())
    assert "0.parquet: row 0, in row group 0: column 'id': float64 cannot hold" in errors[0]
    features = {"n": fl.Feature("int8", default=-1)}
    dataset = fl.open(tmp_path, features=features, default={"id": 0})
    assert dataset.column("n").tolist() == [1, 2, -1, 4]
    assert dataset.column("id").tolist() == [2**53 + 1, 0, 3, 4]


def test_shards_with_other_columns_and_types(tmp_path):
    times = [pa.array([1], pa.timestamp(unit)) for unit in ("ms", "us")]
    first = {"x": pa.array([1], pa.int8()), "s": [None], "t": times[0], "u": [1]}
    write(tmp_path / "0.parquet", first)
    write(tmp_path / "1.parquet", {"u": ["a"], "t": times[1], "s": ["a"], "x": [0.5], "y": ["b"]})
    assert rows(fl.open(tmp_path).select("x", "s", "y")) == [
        {"x": 1, "s": None, "y": None},
        {"x": 0.5, "s": "a", "y": "b"},
    ]
    for name, cause in ("t", "unit of time"), ("u", "int64 in one file and text in another"):
        with pytest.raises(fl.DataError, match=f"column '{name}': .*{cause}"):
            fl.open(tmp_path).column(name)


def test_partitions(tmp_path):
    root = tmp_path / "outside=1"
    table = pa.table(
        {"x": range(4), "year": [2020, 2020, 2021, 2021], "to": ["a/b", None, "7", "7"]}
    )
    pq.write_to_dataset(table, root, partition_cols=["year", "to"])
    (root / "_SUCCESS").touch()
    (root / "year=2020/.part.parquet.crc").write_text("sum")
    assert sorted(rows(fl.open(root)), key=lambda row: row["x"]) == table.to_pylist()


def test_a_column_of_file_names(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"first")
    path = write(tmp_path / "t.parquet", {"name": ["a.bin", None], "more": [["a.bin"] * 2, []]})
    dataset = fl.open(path, files={"name": "image", "more": "frames"})
    assert bytes(dataset[0]["image"]) == b"first" and dataset[1]["image"] is None
    assert list(map(bytes, dataset[0]["frames"])) == [b"first"] * 2
    dataset.cache("disk")
    (tmp_path / "a.bin").write_bytes(b"other")
    assert bytes(dataset.cache("disk")[0]["image"]) == b"other"


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd"])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"use_dictionary": False, "data_page_version": "1.0", "write_page_checksum": True},
        {"use_dictionary": False, "data_page_version": "2.0", "write_page_index": True},
    ],
)
def test_a_large_cell_costs_about_one_read(codec, layout, tmp_path):
    rng = np.random.default_rng(0)
    repeats = b"abc" * 3000 if codec == "snappy" else b""
    cells = [rng.bytes(rng.integers(150_000)) + repeats for _ in range(80)]
    cells[5:7] = None, b""
    columns = {
        "cell": cells,
        "list": [[cell] * (i % 3) if cell else [] for i, cell in enumerate(cells)],
    }
    path = write(
        tmp_path / "a.parquet", columns, compression=codec, data_page_size=1 << 30, **layout
    )
    assert_reads_as(fl.open(path), pa.table(columns))
    # No page stays in memory, and the maps of their cells come from the disk cache.
    fl.configure(chunk_cache_bytes=1)
    dataset = fl.open(path, columns="cell")
    before = bytes_read()
    assert [bytes(dataset[i]["cell"]) for i in (70, 10, 40)] == [cells[70], cells[10], cells[40]]
    assert bytes_read() - before < 3 * (150_000 + 3 * 65536)


@pytest.mark.parametrize("cache", ["usable", "unusable"])
def test_a_shuffle_of_more_rows_than_the_chunk_cache_holds(cache, tmp_path, cache_folder):
    count = 70_000 if cache == "usable" else 3000
    rng = np.random.default_rng(0)
    texts = [rng.bytes(40).hex() if i % 100 else None for i in range(count)]
    columns = {"text": texts, "ids": [[i] * (i % 3) for i in range(count)]}
    path = write(tmp_path / "a.parquet", columns, compression="zstd", data_page_size=100_000)
    fl.configure(chunk_cache_bytes=count * 10, cache=None if cache == "usable" else "/dev/null/x")
    before = bytes_read()
    for batch in fl.Loader(fl.open(path), 500, shuffle=True):
        assert batch["text"] == [texts[i] for i in batch.index]
        assert [len(ids) for ids in batch["ids"]] == [i % 3 for i in batch.index]
    if cache == "usable":
        assert bytes_read() - before < count * 15_000


def test_only_footers_and_selected_columns_are_read(tmp_path):
    noise = np.random.default_rng(0).bytes(2_000_000)
    for shard in range(10):
        write(tmp_path / f"{shard}.parquet", {"big": [noise], "label": [shard]})
    before = bytes_read()
    assert fl.open(tmp_path).column("label").tolist() == list(range(10))
    assert bytes_read() - before < len(noise)


@pytest.mark.parametrize("index", [True, False])
def test_a_damaged_page_spoils_only_its_rows(index, tmp_path):
    texts = [f"row {i:04}" for i in range(400)]
    options = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    options |= {"write_page_checksum": True, "row_group_size": 200, "max_rows_per_page": 50}
    path = write(tmp_path / "a.parquet", {"text": texts}, write_page_index=index, **options)
    path.write_bytes(path.read_bytes().replace(b"row 0260", b"ROW 0260"))
    errors = errors_by_row(fl.open(path))
    assert list(errors) == list(range(250, 300))
    assert errors[251].endswith(
        "a.parquet: row 251, in row group 1: column 'text': page 1: its checksum is wrong"
    )


def test_a_cut_file_is_one_bad_sample(tmp_path):
    paths = [write(tmp_path / f"{i}.parquet", {"x": [i, i]}) for i in range(3)]
    paths[0].write_bytes(paths[0].read_bytes()[:-20])
    errors = errors_by_row(fl.open(tmp_path))
    assert len(fl.open(tmp_path)) == 5 and list(errors) == [0] and "cut short" in errors[0]
    with pytest.raises(fl.DataError, match=r"0\.parquet: it is cut short"):
        fl.open(paths[0])
    paths[1].write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(fl.DataError, match="git lfs pull"):
        fl.open(paths[1])


def test_any_damage_is_a_data_error(tmp_path):
    rng = np.random.default_rng(0)
    for seed in range(6):
        table = random_table(np.random.default_rng(seed))[:7]
        whole = write(tmp_path / "a.parquet", table, compression="none").read_bytes()
        failures = 0
        for turn in range(60):
            damaged = bytearray(whole)
            damaged[rng.integers(4, len(whole))] = rng.choice([0, 1, 127, 255])
            (path := tmp_path / f"{seed}-{turn}.parquet").write_bytes(damaged)
            try:
                failures += bool(errors_by_row(fl.open(path)))
            except fl.DataError:
                failures += 1
        assert failures > 0


@pytest.mark.parametrize("plain_footer", [True, False])
def test_encryption_is_refused_where_it_is_met(plain_footer, tmp_path):
    from pyarrow.parquet import encryption

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, master):
            return key.hex()

    settings = encryption.EncryptionConfiguration(
        "footer", column_keys={"key": ["secret"]}, plaintext_footer=plain_footer
    )
    properties = encryption.CryptoFactory(lambda _: Keys()).file_encryption_properties(
        encryption.KmsConnectionConfig(), settings
    )
    path = write(
        tmp_path / "a.parquet", {"secret": [1], "x": [2]}, encryption_properties=properties
    )
    with pytest.raises(fl.DataError, match="encrypted"):
        fl.open(path)[0]
    if plain_footer:
        assert fl.open(path).select("x")[0] == {"x": 2}


def test_an_unknown_type_is_refused_only_when_it_is_wanted(tmp_path):
    duckdb.sql(f"COPY (SELECT INTERVAL 1 DAY AS span, 2 AS x) TO '{tmp_path}/a.parquet'")
    with pytest.raises(fl.DataError, match="column 'span': its logical type, INTERVAL, is not"):
        fl.open(tmp_path)[0]
    assert fl.open(tmp_path).select("x")[0] == {"x": 2}


def test_limits(tmp_path):
    deep = 1
    for _ in range(40):
        deep = [deep]
    with pytest.raises(fl.DataError, match="nested more than 64 deep"):
        fl.open(write(tmp_path / "deep.parquet", {"x": [deep]}))
    path = write(tmp_path / "a.parquet", {"x": [b"0" * 200_000]}, compression="zstd")
    fl.configure(max_sample_bytes=100_000)
    with pytest.raises(fl.DataError, match=r"column 'x': .*more than max_sample_bytes"):
        fl.open(path)[0]
