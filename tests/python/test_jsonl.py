import gzip
import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json
import pytest

import feedline as fl
from tables import assert_reads_as, errors_by_row, plain, random_table, rows

ROWS = [
    {"text": 'a "b"\n\u2028é', "n": 1, "chat": [{"role": "user"}], "meta": {"tags": ["x"]}},
    {"text": "}, {", "n": 2, "chat": [], "meta": {"tags": []}},
]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def write(path, *lines):
    path.write_text("".join((x if isinstance(x, str) else json.dumps(x)) + "\n" for x in lines))
    return path


def test_a_file_of_datasets(data):
    path = data / "jsonl/datasets/test_file.json.gz"
    assert_reads_as(fl.open(path), pyarrow.json.read_json(path))


@pytest.mark.parametrize("seed", range(12))
def test_random_tables(seed, tmp_path):
    pair = pa.struct([("a", pa.string()), ("b", pa.list_(pa.float64()))])
    kinds = [
        pa.int64(),
        pa.bool_(),
        pa.string(),
        pair,
        pa.list_(pair),
        pa.list_(pa.list_(pa.int8())),
    ]
    table = random_table(np.random.default_rng(seed), kinds)
    path = write(tmp_path / "a.jsonl", *map(plain, table.to_struct_array()))
    assert_reads_as(fl.open(path), pyarrow.json.read_json(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\ufeff" + CLEAN.replace("\n", " \r\n\r\n")),
        ("a.jsonl", CLEAN.replace("\n", "\r")),
        ("a.jsonl", CLEAN.replace(', "n"', ',\r"n"').strip()),
        ("a.ndjson", CLEAN),
        ("a.json", CLEAN),
        ("a.json", json.dumps(ROWS)),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.jsonl", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.json.gz", gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode())),
        ("a.jsonl.zst", subprocess.check_output(["zstd", "--long=31"], input=CLEAN.encode())),
    ],
)
def test_files_as_people_save_them(name, content, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    expected = [
        {"text": r["text"], "n": r["n"], "chat": r["chat"], "meta.tags": r["meta"]["tags"]}
        for r in ROWS
    ]
    assert rows(fl.open(tmp_path / name)) == rows(fl.open(tmp_path)) == expected


def test_what_python_writes(tmp_path):
    row = {
        "x": [math.nan, math.inf, -math.inf, 1],
        "s": "NaN \ud83d 😀",
        "id": 10**30,
        "h": 2**64 - 1,
    }
    found = fl.open(write(tmp_path / "a.jsonl", row, row | {"h": 1}))[0]
    np.testing.assert_array_equal(found["x"], row["x"])
    assert (found["s"], found["id"], found["h"]) == ("NaN \ufffd 😀", 10**30, 2**64 - 1)


def test_the_whole_file_settles_the_types(tmp_path):
    usual = {"n": 1, "mixed": 1, "vector": [1, 2], "boxes": [[1, 2]], "grid": [[1], [2]]}
    late = {"n": 0.5, "mixed": "a", "vector": [3, 4.5], "boxes": [], "grid": [[1], []], "new": 3}
    for _ in range(2):
        if not (path := tmp_path / "a.jsonl").exists():
            write(path, *[usual] * 3000, late)
        dataset = fl.open(path)
        assert dataset.schema == {
            "n": fl.Feature("float64"),
            "mixed": fl.Feature("json"),
            "vector": fl.Feature("float64", 2),
            "boxes": fl.Feature("int64", [None, 2]),
            "grid": fl.Feature("json"),
            "new": fl.Feature("float64"),
        }
    assert rows(dataset[-1:]) == [late] and math.isnan(dataset[0]["new"])
    assert dataset[-1]["boxes"].shape == (0, 2)


def test_later_shards_widen_the_types(tmp_path):
    write(tmp_path / "0.jsonl", {"n": 1, "s": None, "v": [1]})
    write(tmp_path / "1.jsonl")
    write(tmp_path / "2.jsonl", {"v": [1, 2], "n": 0.5, "s": "a", "k": "b"})
    write(tmp_path / "stats.json", {"rows": 2})
    assert rows(fl.open(tmp_path)) == [
        {"n": 1, "s": None, "v": [1], "k": None},
        {"n": 0.5, "s": "a", "v": [1, 2], "k": "b"},
    ]


def test_an_object_of_many_keys_is_json(tmp_path):
    dataset = fl.open(write(tmp_path / "a.jsonl", *({"counts": {f"w{i}": i}} for i in range(300))))
    assert dataset[299] == {"counts": {"w299": 299}}
    with pytest.raises(fl.DataError, match="line 4097: the rows have more than the limit of 4096"):
        fl.open(write(tmp_path / "b.jsonl", *({f"w{i}": i} for i in range(5000))))


def test_a_bad_line_fails_alone(tmp_path):
    deep = '{"x": ' + "[" * 100 + "]" * 100 + "}"
    path = write(tmp_path / "a.jsonl", {"x": 1}, "", '{"x": 2', "[3]", deep, "{'x': 4}", {"x": 5})
    path.write_bytes(path.read_bytes() + b'{"x": "\xe9"}\n{"x": ')
    errors = errors_by_row(fl.open(path))
    assert list(errors) == [1, 2, 3, 4, 6, 7] and fl.open(path)[5] == {"x": 5}
    assert "a.jsonl: line 3 at byte 10: '{\"x\": 2' is not valid JSON" in errors[1]
    assert "no JSON object" in errors[2] and "64 deep" in errors[3] and "not UTF-8" in errors[6]


@pytest.mark.parametrize(
    "content", [b'[{"x": 1}, {"x"', b'[{"x": 1},', gzip.compress(b'{"x": 1}\n')[:-4]]
)
def test_a_cut_file_ends_in_a_bad_sample(content, tmp_path):
    (tmp_path / "a.json").write_bytes(content)
    errors = errors_by_row(fl.readers.jsonl(tmp_path / "a.json"))
    assert list(errors) == [1] and "cut short" in errors[1]


def test_what_is_no_json_lines(tmp_path):
    (tmp_path / "a.jsonl").write_text(CLEAN, "utf-16")
    with pytest.raises(fl.DataError, match="UTF-16"):
        fl.open(tmp_path / "a.jsonl")
    with pytest.raises(fl.DataError, match="line 1: 'a,b' is not valid JSON"):
        fl.open(write(tmp_path / "b.jsonl", "a,b"))
    with pytest.raises(fl.DataError, match="line 2 is longer than the limit of 64 MiB"):
        fl.open(write(tmp_path / "c.jsonl", {"x": 1}, "x" * (65 << 20)))


@pytest.mark.parametrize(("shuffle", "most"), [("chunks", 1.5), ("blocks", 3)])
def test_a_corpus_larger_than_the_cache_is_inflated_about_once_an_epoch(shuffle, most, tmp_path):
    def bytes_written():
        return int(Path("/proc/self/io").read_text().split()[3])

    shards, count = 100, 300
    for shard in range(shards):
        lines = (json.dumps({"i": shard * count + i, "text": "word " * 100}) for i in range(count))
        (tmp_path / f"{shard:02}.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 1))
    fl.configure(cache_bytes=6_000_000)
    before = bytes_written()
    dataset = fl.open(tmp_path)
    opened = bytes_written()
    seen = np.concatenate([batch["i"] for batch in fl.Loader(dataset, 100, shuffle=shuffle)])
    assert sorted(seen) == list(range(shards * count))
    assert bytes_written() - opened < most * (opened - before)


def test_json_get(tmp_path):
    meta = {"a": {"b": [[1, 2], [3, 4]], "c.d": "text"}, "n": None}
    dataset = fl.open(write(tmp_path / "a.jsonl", {"meta": json.dumps(meta), "list": [meta]}))

    def get(*arguments, field="meta"):
        return dataset.map(field, fl.json.get(*arguments))[0][field]

    assert get("a.b[1][0]", "int16") == get("a.b.-1.0", "int16") == np.int16(3)
    assert get("a.b", "float32", (None, 2)).tolist() == [[1, 2], [3, 4]]
    assert get("/a/c.d", str) == "text" and get("[0].a", "json", field="list") == meta["a"]
    assert math.isnan(get("n", float))
    for path, cause in ("a.x", "no such value"), ("/a/c.d", "the text 'text'"), ("n", "a null"):
        with pytest.raises(fl.DataError, match=f"a.jsonl: line 1.*{cause}"):
            get(path, int)
