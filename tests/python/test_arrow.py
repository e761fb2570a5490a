import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import feedline as fl
from tables import assert_reads_as, errors_by_row, random_table, rows


def write(path, batches, is_stream=False, **options):
    new = pa.ipc.new_stream if is_stream else pa.ipc.new_file
    with new(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return path


def test_other_writers_files(data):
    files = sorted(data.glob("arrow/*/*/*"))
    assert len(files) >= 6
    for file in files:
        opened = pa.ipc.open_stream(file) if file.suffix == ".stream" else pa.ipc.open_file(file)
        assert_reads_as(fl.open(file), opened.read_all())


@pytest.mark.parametrize("seed", range(50))
def test_random_tables(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    path = write(
        tmp_path / "a.arrow",
        table.to_batches(rng.choice([5, 1000])),
        is_stream=rng.random() < 0.5,
        compression=rng.choice([None, "lz4", "zstd"]),
        use_legacy_format=rng.random() < 0.2,
    )
    assert_reads_as(fl.open(path), table)


@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
def test_views_and_large_buffers_of_polars(compression, tmp_path):
    texts = [None if i % 7 == 0 else str(i) * (i % 9) for i in range(5000)]
    frame = pl.DataFrame({"text": texts, "kind": pl.Series(texts, dtype=pl.Categorical)})
    frame.write_ipc(tmp_path / "a.feather", compression=compression)
    assert rows(fl.open(tmp_path)) == frame.to_dicts()


@pytest.mark.parametrize("deltas", [True, False])
def test_dictionaries_that_grow_or_are_replaced(deltas, tmp_path):
    def batch(indices, words):
        return pa.record_batch(
            {"x": pa.DictionaryArray.from_arrays(pa.array(indices, "uint8"), words)}
        )

    batches = [batch([0, None], ["a"]), batch([1, 0], ["a", "b"]), batch([0], ["c"])]
    path = write(tmp_path / "a.arrow", batches, is_stream=True, emit_dictionary_deltas=deltas)
    assert fl.open(path).column("x") == ["a", None, "b", "a", "c"]


def test_unknown_types_are_refused_only_when_they_are_wanted(tmp_path):
    union = pa.UnionArray.from_sparse(pa.array([0], "int8"), [pa.array([1]), pa.array(["a"])])
    runs = pa.RunEndEncodedArray.from_arrays([1], [5])
    view = pa.array([[1, 2]], pa.list_view(pa.int8()))
    batch = pa.record_batch({"union": union, "runs": runs, "view": view})
    dataset = fl.open(write(tmp_path / "a.arrow", [batch]))
    assert rows(dataset.select("view")) == [{"view": [1, 2]}]
    for name, kind in ("union", "union"), ("runs", "run-end encoded"):
        with pytest.raises(fl.DataError, match=f"column '{name}': its type, {kind}, is not"):
            dataset.column(name)


@pytest.mark.parametrize("is_stream", [True, False])
def test_the_batches_before_a_cut_are_read(is_stream, tmp_path):
    path = write(tmp_path / "a.arrow", pa.table({"x": range(3000)}).to_batches(1000), is_stream)
    path.write_bytes(path.read_bytes()[:-4000])
    dataset = fl.open(path)
    assert dataset[:-1].column("x").tolist() == list(range(2000))
    with pytest.raises(fl.DataError, match=r"a\.arrow: row 2000, in batch 2 at byte .*cut short"):
        dataset[-1]


def test_any_damage_is_a_data_error(tmp_path):
    rng = np.random.default_rng(0)
    failures = 0
    for turn in range(300):
        batches = random_table(np.random.default_rng(turn // 50))[:7].to_batches()
        path = write(tmp_path / f"{turn}.arrow", batches, is_stream=turn % 2)
        damaged = bytearray(path.read_bytes())
        damaged[rng.integers(len(damaged))] = rng.choice([0, 1, 127, 255])
        path.write_bytes(damaged)
        try:
            failures += bool(errors_by_row(fl.open(path)[:20]))
        except fl.DataError:
            failures += 1
    assert failures > 30


def test_an_empty_file_of_polars(tmp_path):
    import polars

    polars.DataFrame({"a": [1]}).clear().write_ipc(tmp_path / "a.arrow")
    assert len(fl.open(tmp_path / "a.arrow")) == 0
