"""Hugging Face's conventions on disk, against `datasets` itself."""

import io
import json
import pickle

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import feedline as fl
from tables import rows


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("datasets"))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def png(level):
    file = io.BytesIO()
    Image.new("RGB", (4, 3), (level, 0, 0)).save(file, "png")
    return file.getvalue()


def write(root, files):
    for number, name in enumerate(files):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(files, dict):
            path.write_bytes(files[name].encode() if isinstance(files[name], str) else files[name])
        elif path.suffix == ".parquet":
            pq.write_table(pa.table({"n": [number]}), path)
        else:
            path.write_text(f"n\n{number}\n" if path.suffix == ".csv" else f'{{"n": {number}}}\n')


def levels(dataset, field="image"):
    return [row[field][0, 0, 0] for row in dataset.map(field, fl.image.decode())]


def example():
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=["cat", "dog"]),
        "frames": datasets.List(datasets.Image()),
        "grid": datasets.Array2D((2, 2), "float32"),
        "vector": datasets.List(datasets.Value("int32"), length=2),
        "objects": datasets.Sequence({"kind": datasets.ClassLabel(names=["a", "b"])}),
        "extra": datasets.Json(),
    }
    columns = {
        "image": [png(i) for i in range(4)],
        "label": [1, 0, -1, 1],
        "frames": [[png(9)] * i for i in range(4)],
        "grid": np.arange(16).reshape(4, 2, 2).tolist(),
        "vector": [[i, i] for i in range(4)],
        "objects": [{"kind": [1] * i} for i in range(4)],
        "extra": [{"a": [i, "b"]} for i in range(4)],
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


@pytest.mark.parametrize("form", ["parquet", "save_to_disk", "splits", "memory", "mapped", "dict"])
def test_features(form, tmp_path):
    source, options = tmp_path, {}
    if form == "parquet":
        example().to_parquet(tmp_path / "a.parquet")
    elif form in ("splits", "dict"):
        source, options = (
            datasets.DatasetDict(train=example(), test=example().take(1)),
            {"split": "train"},
        )
        if form == "splits":
            source = source.save_to_disk(tmp_path) or tmp_path
    else:
        example().save_to_disk(tmp_path, num_shards=3)
        (tmp_path / "cache-0.arrow").write_bytes(b"not a shard")
        source = {"memory": example(), "mapped": datasets.load_from_disk(tmp_path)}.get(
            form, source
        )
    dataset = pickle.loads(pickle.dumps(fl.open(source, **options)))
    assert dataset.schema == {
        "image": fl.Feature(bytes),
        "label": fl.Feature("int64"),
        "frames": fl.Feature(bytes, [None]),
        "grid": fl.Feature("float32", (2, 2)),
        "vector": fl.Feature("int32", 2),
        "objects.kind": fl.Feature("int64", [None]),
        "extra": fl.Feature("json"),
    }
    assert dataset.metadata["classes"] == ["cat", "dog"]
    assert dataset.metadata["class_names"]["objects.kind"] == ["a", "b"]
    assert levels(dataset) == [0, 1, 2, 3] and dataset.column("label").tolist() == [1, 0, -1, 1]
    assert list(map(bytes, dataset[2]["frames"])) == [png(9)] * 2
    assert dataset[3]["extra"] == {"a": [3, "b"]} and dataset[3]["grid"][1, 1] == 15


@pytest.mark.parametrize(
    "change",
    [
        lambda ds: ds.shuffle(seed=1).select(range(1, 5)),
        lambda ds: ds.select(range(2, 5)),
        lambda ds: ds.filter(lambda row: row["a"] % 2),
        lambda ds: ds.remove_columns("a").rename_column("b", "a"),
        lambda ds: ds.rename_columns({"a": "b", "b": "a"}),
        lambda ds: ds.map(lambda row: {"a": -row["a"]}),
        lambda ds: ds.add_column("c", list("abcdef")),
        lambda ds: datasets.concatenate_datasets([ds.select([5, 0]), ds]),
        lambda ds: ds.with_format("numpy", columns=["b"]),
    ],
)
def test_a_dataset_object_gives_its_own_rows(change, tmp_path):
    datasets.Dataset.from_dict({"a": range(6), "b": range(6, 12)}).save_to_disk(
        tmp_path, num_shards=2
    )
    source = change(datasets.load_from_disk(tmp_path))
    assert rows(fl.open(source)) == rows(source)
    with pytest.raises(fl.OptionError, match="has a transform"):
        fl.open(source.with_transform(lambda batch: batch))


def test_an_image_that_is_only_named(tmp_path):
    (tmp_path / "a.png").write_bytes(png(7))
    source = datasets.Dataset.from_dict({"image": [str(tmp_path / "a.png"), None]})
    dataset = fl.open(source.cast_column("image", datasets.Image()))
    assert levels(dataset[:1]) == [7] and dataset[1]["image"] is None


@pytest.mark.parametrize(
    "names",
    [
        [
            "data/train-00000-of-00002.parquet",
            "data/train-00001-of-00002.parquet",
            "data/x-00000-of-00001.parquet",
        ],
        ["data/train/a.jsonl", "data/dev_1/a.jsonl", "data/dev_2/b.jsonl", "data/testing/a.jsonl"],
        [
            "en/my_train.json",
            "en/val2.json",
            "de/my_train.json",
            "__old/train.json",
            ".x/train.json",
        ],
        ["train.parquet", "test.parquet", "contest.parquet"],
    ],
)
def test_splits_by_name(names, tmp_path):
    write(tmp_path, names)
    expected = datasets.load_dataset(str(tmp_path))
    for split, source in expected.items():
        assert rows(fl.open(tmp_path, split=split)) == rows(source)
    with pytest.raises(fl.OptionError, match=f"it holds the splits {', '.join(sorted(expected))}"):
        fl.open(tmp_path)


CARD = """---
configs:
- config_name: listed
  data_files:
  - split: train
    path: [b/*.csv, a/1.csv]
  - {split: holdout, path: "a/[2].csv"}
- config_name: folder
  data_dir: c
  default: true
- config_name: all
  data_files: "**/*.csv"
- config_name: semicolons
  data_files: d.tsv
  sep: ";"
dataset_info:
- config_name: other
  features: &same
  - name: n
    dtype: {class_label: {names: {'0': zero, '1': one, '2': two, '3': three, '4': four}}}
- config_name: folder
  features: *same
---
# A card
"""


def test_a_card(tmp_path):
    write(tmp_path, ["a/1.csv", "a/2.csv", "b/1.csv", "c/train.csv", "c/test.csv"])
    write(tmp_path, {"README.md": CARD, "d.tsv": "a,b;c\nu,v;x\n"})
    for config in "listed", "folder", "all", "semicolons", None:
        for split, source in datasets.load_dataset(str(tmp_path), config).items():
            assert rows(fl.open(tmp_path, config=config, split=split)) == rows(source)
    write(tmp_path, {"README.md": "\ufeff" + CARD.replace("\n", "\r\n")})
    assert fl.open(tmp_path, split="test").metadata["classes"][4] == "four"
    with pytest.raises(fl.OptionError, match="did you mean 'listed'"):
        fl.open(tmp_path, config="lsited")
    write(tmp_path, {"README.md": CARD.replace("default: true", "")})
    with pytest.raises(fl.OptionError, match="it has the configurations listed, folder, all"):
        fl.open(tmp_path)


def test_nothing_is_left_out_unasked(tmp_path):
    write(tmp_path / "a", ["books.jsonl", "eval_set.jsonl"])
    with pytest.raises(fl.OptionError, match="the names of only some files say 'test'"):
        fl.open(tmp_path / "a")
    assert len(fl.readers.jsonl(tmp_path / "a")) == 2
    write(tmp_path / "b", ["default/partial-train/0000.parquet"])
    with pytest.raises(fl.OptionError, match="converted only the start"):
        fl.readers.huggingface(tmp_path / "b", split="train")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_an_imagefolder_with_metadata(kind, tmp_path):
    for split, level in ("train", 10), ("test", 20):
        write(tmp_path / split, {"a.png": png(level), "sub/b.png": png(level + 1)})
        table = {
            "file_name": ["sub/b.png", "a.png"],
            "mask_file_name": ["a.png"] * 2,
            "text": ["b", "a"],
        }
        source, path = datasets.Dataset.from_dict(table), tmp_path / split / f"metadata.{kind}"
        getattr(source, f"to_{kind.removesuffix('l')}")(path)
    dataset = fl.open(tmp_path, split="test")
    assert list(dataset.schema) == ["image", "mask", "text"]
    assert levels(dataset) == [21, 20] and levels(dataset, "mask") == [20, 20]
    assert fl.open(tmp_path / "train").column("text") == ["b", "a"]


def test_one_metadata_file_for_all_splits(tmp_path):
    names = ["train/a.wav", "test/b.wav", "./train/c.wav"]
    lines = [json.dumps({"file_name": name, "n": n}) + "\n" for n, name in enumerate(names)]
    write(tmp_path, dict(zip(names, "abc", strict=True)) | {"metadata.jsonl": "".join(lines)})
    assert rows(fl.open(tmp_path, split="train")) == [
        {"audio": [97], "n": 0},
        {"audio": [99], "n": 2},
    ]


def test_metadata_names_stay_below_it(tmp_path):
    write(
        tmp_path,
        {"secret": "x", "set/a.png": "a", "set/metadata.csv": "file_name,n\n../secret,1\n"},
    )
    with pytest.raises(fl.DataError, match=r"metadata\.csv: line 2.*trust_paths=True"):
        fl.open(tmp_path / "set")[0]
    assert bytes(fl.open(tmp_path / "set", trust_paths=True)[0]["image"]) == b"x"


def test_an_imagefolder_without_metadata(tmp_path):
    names = ["data/train/dog/a.png", "data/train/cat/b.png", "data/test/fox/c.png"]
    write(tmp_path, {name: png(0) for name in names})
    for split, source in datasets.load_dataset("imagefolder", data_dir=tmp_path).items():
        dataset = fl.readers.huggingface(tmp_path, split=split)
        assert dataset.metadata["classes"] == source.features["label"].names
        assert dataset.column("label").tolist() == list(source["label"])
